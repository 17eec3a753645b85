"""One file of an upload, and why it may be left out."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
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


class Nature(Enum):
    """What a skipped file is, where that helps to judge the files around it."""

    CD_INDEX = auto()
    PROGRAM = auto()
    UNKNOWN = auto()
    """Empty, or of no known format."""


@dataclass(frozen=True)
class Skipped:
    """A file, or several with one cause, that is not scored."""

    name: str
    cause: str
    """Completes a sentence that starts with the name."""
    is_failure: bool = False
    """True if it may have held a chest slice but could not be read. A scout is no failure."""
    advice: str = ""
    """What to send instead."""
    nature: Nature | None = None
    file_count: int = 1

    @property
    def reason(self) -> str:
        others = self.file_count - 1
        more = f"The same goes for {others:,} more." if others else ""
        return " ".join(filter(None, (self.name, self.cause, self.advice, more)))


class Unreadable(Exception):
    """Raised by the readers, which don't know the file's name. The fields are Skipped's."""

    def __init__(
        self, cause: str, is_failure: bool = True, advice: str = "", nature: Nature | None = None
    ) -> None:
        super().__init__(cause, is_failure, advice, nature)
        self.cause, self.is_failure, self.advice, self.nature = cause, is_failure, advice, nature

    def skipped(self, name: str) -> Skipped:
        return Skipped(name, self.cause, self.is_failure, self.advice, self.nature)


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
    except Exception:
        raise damaged(kind) from None
