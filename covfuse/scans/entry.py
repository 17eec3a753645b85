"""One file of an upload, and why it may be left out."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from covfuse.errors import InputError


def printable(name: str) -> str:
    """Without the characters that would break JSON, or drive a terminal."""
    if name.isprintable():
        return name
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in name)


@dataclass(frozen=True)
class Entry:
    path: Path
    """Absolute. An archive's entry is stored under a name of our own."""
    name: str
    """The path inside the upload, with forward slashes."""
    is_hidden: bool = False
    """A folder that a tool or the system keeps for itself, or a file in one."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", printable(self.name))


@dataclass(frozen=True)
class Skipped:
    """A file, or a series of files, that is not scored."""

    name: str
    cause: str
    is_failure: bool = False
    """True if it may have held a chest slice but could not be read. A scout is no failure."""

    @property
    def reason(self) -> str:
        return f"{self.name} {self.cause}"


class Unreadable(Exception):
    """Raised by the readers. The cause completes a sentence that starts with the file's name."""

    def __init__(self, cause: str, is_failure: bool = True) -> None:
        super().__init__(cause, is_failure)
        self.cause = cause
        self.is_failure = is_failure

    def skipped(self, name: str) -> Skipped:
        return Skipped(name, self.cause, self.is_failure)


def damaged(kind: str) -> Unreadable:
    return Unreadable(f"is cut off or damaged, so this {kind} can't be read. Export it again.")


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Parsers raise all manner of errors on bad files, and their text may quote the header."""
    try:
        yield
    except (Unreadable, InputError):
        raise
    except MemoryError:
        raise Unreadable("needs more memory to read than the limit allows.") from None
    except (FileNotFoundError, NotADirectoryError):
        raise Unreadable("does not exist.") from None
    except PermissionError:
        raise Unreadable("can't be opened: permission is denied.") from None
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise InputError("The disk is too full to unpack the upload.") from None
        raise damaged(kind) from None
