"""One session's folder: its database, its case files and when a write counts as kept."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from covfuse.review.errors import NotFound
from covfuse.review.storage.case_file import CaseFile, forget_open_cases, open_case
from covfuse.review.storage.database import Tables, transaction
from covfuse.review.storage.records import Case, Lesson, Link, Record, Region, Settings, case_name
from covfuse.scans.slice import Slice

DATABASE = "session.sqlite"
CASES = "cases"
LEAD_LINK = 0
_NO_LINK = -1

Content = TypeVar("Content")


@dataclass(frozen=True)
class Cropped(Generic[Content]):
    """Images with the part of the uploaded image that they covered at the moment of reading."""

    content: Content
    kept: Region


class Session:
    def __init__(self, folder: Path, after_write: Callable[[], None]) -> None:
        self.id = folder.name
        self.folder = folder
        self.cases_folder = folder / CASES
        self.files_lock = threading.RLock()
        """Held while case files are replaced or removed."""
        self._after_write = after_write
        self.deferred: tuple[Record, ...] = ()
        """What `note` could not store yet."""
        self._write_lock = threading.Lock()
        self._link_locks: dict[int, threading.Lock] = defaultdict(threading.Lock)
        self._unconfirmed: set[int] = set()

    def reading(self) -> AbstractContextManager[Tables]:
        return transaction(self.folder / DATABASE)

    @contextmanager
    def writing(self, link: int) -> Iterator[Tables]:
        """A transaction on behalf of one link. When the block ends, it can be acknowledged."""
        with self._link_locks[link]:
            # SQLite's own waiting polls, so under load a writer could starve.
            with self._write_lock:
                with transaction(self.folder / DATABASE, write=True) as tables:
                    tables.add(*self.deferred)
                    yield tables
                self.deferred = ()
            self._unconfirmed.add(link)
            self._confirm(link)

    def note(self, *records: Record) -> None:
        """Record something that must go ahead on a full disk too. Then the next write stores it."""
        with self._write_lock:
            self.deferred += records
        with suppress(OSError), self.writing(_NO_LINK):
            pass

    def confirm(self, link: int) -> None:
        """Return once all that the link wrote will last. Call it before showing what was read."""
        with self._link_locks[link]:
            if link in self._unconfirmed:
                self._confirm(link)

    def _confirm(self, link: int) -> None:
        self._after_write()
        self._unconfirmed.discard(link)

    def key(self, link: Link) -> str:
        """What a private link ends in."""
        return f"{self.id}-{link.secret}"

    def lead_key(self) -> str:
        with self.reading() as tables:
            return self.key(*tables.all(Link, reader=LEAD_LINK))

    def case_file(self, number: int) -> CaseFile:
        return self._open(number, 0).content

    def scan(self, number: int, index: int) -> Cropped[Slice]:
        opened = self._open(number, index)
        return Cropped(opened.content.scan(index), opened.kept)

    def maps(self, number: int, index: int) -> Cropped[dict[str, np.ndarray]]:
        opened = self._open(number, index)
        return Cropped(opened.content.maps(index), opened.kept)

    def _open(self, number: int, index: int) -> Cropped[CaseFile]:
        with self.reading() as tables:
            case = find_case(tables, number)
            if not 0 <= index < case.slices:
                raise NotFound(f"{case.name} has no slice {index + 1}.")
            return Cropped(open_case(self.cases_folder / case.file), case.kept)

    def drop_unused_files(self) -> None:
        """Delete what a crop or a removed case left behind, here and in the lasting storage."""
        with self.files_lock:
            with self.reading() as tables:
                used = {case.file for case in tables.all(Case)}
            unused = [path for path in self.cases_folder.iterdir() if path.name not in used]
            if unused:
                forget_open_cases()
                for path in unused:
                    path.unlink()
                with self._link_locks[LEAD_LINK]:
                    self._unconfirmed.add(LEAD_LINK)


def settings_of(tables: Tables) -> Settings:
    (settings,) = tables.all(Settings)
    return settings


def lesson_of(tables: Tables, number: int) -> Lesson:
    return tables.last(Lesson, case=number) or Lesson(case=number)


def find_case(tables: Tables, number: int) -> Case:
    case = tables.last(Case, number=number) if 0 < number < 2**31 else None
    if case is None:
        raise NotFound(f"This session has no {case_name(number)}.")
    return case
