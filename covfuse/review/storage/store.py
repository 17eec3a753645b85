"""All the sessions in one folder, each reached only through one of its links."""

import os
import re
import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from covfuse.files import flush_folder
from covfuse.review.errors import LinkReplaced, NotFound
from covfuse.review.storage.case_file import forget_open_cases
from covfuse.review.storage.database import create_database
from covfuse.review.storage.records import Link, Reader, Record, ReplacedLink
from covfuse.review.storage.session import CASES, DATABASE, LEAD_LINK, Session

ABANDONED_AFTER_SECONDS = 3600
_SESSION_ID = re.compile("[0-9a-f]{12}")
BAD_LINK = (
    "This link opens no session. It may be cut off, or the session may be deleted or moved. "
    "Ask the study lead for your link."
)
REPLACED_LINK = "This link opens no session: it was replaced. Ask the study lead for your new link."


def default_folder() -> Path:
    data = os.environ.get("COVFUSE_DATA_DIR") or platformdirs.user_data_dir("covfuse", False)
    return Path(data).expanduser() / "review"


def session_named(key: str) -> str:
    """The ID that a key starts with, whether or not there is such a session. Else ""."""
    start = key.partition("-")[0]
    return start if _SESSION_ID.fullmatch(start) else ""


class Store:
    """`after_write` copies the folder to lasting storage, on a host whose disk does not last."""

    def __init__(self, folder: Path, after_write: Callable[[], None] = lambda: None) -> None:
        self.folder = folder.resolve()
        self._after_write = after_write
        self._sessions: dict[str, Session] = {}
        self._lock = threading.Lock()

    def ids(self) -> list[str]:
        return sorted(path.parent.name for path in self.folder.glob(f"[0-9a-f]*/{DATABASE}"))

    def session(self, session_id: str) -> Session:
        """For callers that can read the folder anyway. Others must come through `unlock`."""
        folder = self.folder / session_id
        if not _SESSION_ID.fullmatch(session_id) or not (folder / DATABASE).is_file():
            raise NotFound(f"There is no session {session_id} in {self.folder}.")
        with self._lock:
            return self._sessions.setdefault(session_id, Session(folder, self._after_write))

    def unlock(self, key: str) -> tuple[Session, int]:
        """The session that a key opens, and the number of its reader or `LEAD_LINK`."""
        session_id, _, secret = key.partition("-")
        try:
            session = self.session(session_id)
        except NotFound:
            raise NotFound(BAD_LINK) from None
        with session.reading() as tables:
            links: list[Link | ReplacedLink] = [*tables.all(Link), *tables.all(ReplacedLink)]
            for link in links:
                if secret.isascii() and secrets.compare_digest(link.secret, secret):
                    if isinstance(link, ReplacedLink):
                        raise LinkReplaced(REPLACED_LINK)
                    return session, link.reader
        raise NotFound(BAD_LINK)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A private folder on the sessions' disk, deleted after the block."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            "", ".", self.folder, ignore_cleanup_errors=True
        ) as folder:
            yield Path(folder)

    def add(self, cases: Path, records: Sequence[Record]) -> Session:
        """Make a session, with new links, from case files in a scratch folder."""
        readers = [record.number for record in records if isinstance(record, Reader)]
        links = [Link(reader=number) for number in (LEAD_LINK, *readers)]
        session_id = secrets.token_hex(6)
        with self.scratch() as scratch:
            folder = scratch / session_id
            folder.mkdir(mode=0o700)
            cases.rename(folder / CASES)
            create_database(folder / DATABASE, [*records, *links])
            flush_folder(folder)
            folder.rename(self.folder / session_id)
        try:
            flush_folder(self.folder)
            self._after_write()
        except OSError:
            shutil.rmtree(self.folder / session_id)  # Nobody would ever get a link to it.
            raise
        return self.session(session_id)

    def delete(self, session: Session) -> None:
        """Erase a session and its images. If the lasting storage fails, it stays whole."""
        # No scratch folder is made: deleting must work when the disk is full.
        aside = self.folder / f".{session.id}"
        with session.files_lock:
            forget_open_cases()
            session.folder.rename(aside)
            try:
                self._after_write()
            except OSError:
                aside.rename(session.folder)
                raise
            shutil.rmtree(aside)
        with self._lock:
            self._sessions.pop(session.id, None)

    def tidy(self, in_use: Collection[Path] = ()) -> None:
        """Delete the scratch folders of a process that was killed."""
        for folder in set(self.folder.glob(".*")).difference(in_use):
            try:
                newest = max(path.stat().st_mtime for path in (folder, *folder.rglob("*")))
            except FileNotFoundError:
                continue  # It is in use.
            if time.time() - newest > ABANDONED_AFTER_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)
