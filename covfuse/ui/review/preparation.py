"""A session on its way: uploaded over many requests, scored in the background, then handed over.

It becomes a session only when the page asks for it, so there is none that nobody has a link to.
"""

import logging
import shutil
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal

from covfuse.errors import InputError
from covfuse.review.errors import NotAllowed, NotFound
from covfuse.review.storage.records import Record, new_secret
from covfuse.review.storage.session import CASES
from covfuse.review.storage.store import ABANDONED_AFTER_SECONDS, Store
from covfuse.ui.review.router import storage_message

MAX_FILES = 500_000
MAX_BYTES = 250 * 1024**3
SCORED_AT_ONCE = 2
MAX_SCORING = 20
"""With those that wait their turn."""
MAX_UPLOADING = 100
"""Past this, the likeliest to be abandoned makes room."""
OUTCOME_KEPT_SECONDS = 24 * 3600

Stage = Literal["uploading", "scoring", "scored", "ended"]
Work = Callable[[Path, Callable[[int, int], None]], Sequence[Record]]
"""Writes the case files into a folder, tells of each slice, and returns the session's records."""


class Preparation:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._scratch = ExitStack()
        self.folder = self._scratch.enter_context(store.scratch())
        self.uploads = self.folder / "uploads"
        """Deleted once the cases are scored: these files have names and headers."""
        self.stage: Stage = "uploading"
        self.touched = time.monotonic()
        self.files = self._bytes = 0
        self._progress: dict[str, Any] = {"done": 0, "total": None}
        self._records: Sequence[Record] = ()
        self._is_cancelled = False
        self._lock = threading.Lock()

    def count(self, files: Sequence[Path] = ()) -> None:
        """Call before and after each batch of the upload."""
        self._require_uploading()
        self.touched = time.monotonic()
        self.files += len(files)
        self._bytes += sum(file.stat().st_size for file in files)
        if self.files > MAX_FILES or self._bytes > MAX_BYTES:
            self.cancel()
            raise InputError(
                f"A session takes {MAX_FILES:,} files and {MAX_BYTES // 1024**3} GB at most. "
                "Divide the cases."
            )

    def start(self, workers: ThreadPoolExecutor, work: Work, borrowed: ExitStack) -> None:
        """Takes over `borrowed`, and closes it when the work ends."""
        with self._lock:
            self._require_uploading()
            self.stage = "scoring"
            workers.submit(self._score, work, borrowed.pop_all())

    def progress(self) -> dict[str, Any]:
        """`done` and `total` slices, and at the end the lead's `key` or an `error`."""
        with self._lock:
            if self.stage == "scored":
                try:
                    self._end(key=self._store.add(self.folder / CASES, self._records).lead_key())
                except OSError as error:
                    self._end(error=storage_message(error))
            return self._progress

    def cancel(self) -> None:
        with self._lock:
            self._is_cancelled = True
            if self.stage in ("uploading", "scored"):
                self._end(error="Cancelled.")

    def _require_uploading(self) -> None:
        if self.stage != "uploading":
            raise NotAllowed("This upload is closed. Make the session again.")

    def _score(self, work: Work, borrowed: ExitStack) -> None:
        failure = None
        try:
            with borrowed:
                self._advance(0, 0)
                self._records = work(self.folder / CASES, self._advance)
        except CancelledError:
            failure = "Cancelled."
        except InputError as error:
            failure = str(error)
        except OSError as error:
            failure = storage_message(error)
        except Exception:
            logging.getLogger(__name__).exception("A review session could not be made")
            failure = "The session could not be made. The server's log says why."
        shutil.rmtree(self.uploads, ignore_errors=True)
        with self._lock:
            self.stage, self.touched = "scored", time.monotonic()
            if failure or self._is_cancelled:
                self._end(error=failure or "Cancelled.")

    def _advance(self, done: int, total: int) -> None:
        # Python waits for this thread at exit, so Ctrl-C must stop it too.
        if self._is_cancelled or not threading.main_thread().is_alive():
            raise CancelledError
        self._progress = {"done": done, "total": total}

    def _end(self, **outcome: str) -> None:
        self._scratch.close()
        self._progress, self._records = self._progress | outcome, ()
        self.stage, self.touched = "ended", time.monotonic()


class Preparations:
    """Each goes by a secret ticket."""

    def __init__(self, store: Store) -> None:
        self.workers = ThreadPoolExecutor(SCORED_AT_ONCE, "review")
        self._store = store
        self._by_ticket: dict[str, Preparation] = {}
        self._lock = threading.Lock()
        threading.Thread(target=self._keep_tidy, daemon=True).start()

    def open(self) -> str:
        with self._lock:
            if len(self._at("scoring")) >= MAX_SCORING:
                raise InputError(f"{MAX_SCORING} sessions are being scored. Try again later.")
            uploading = self._at("uploading")
            if len(uploading) >= MAX_UPLOADING:
                self._drop(
                    min(uploading, key=lambda t: (uploading[t].files > 0, uploading[t].touched))
                )
            ticket = new_secret()
            self._by_ticket[ticket] = Preparation(self._store)
        return ticket

    def find(self, ticket: str) -> Preparation:
        if preparation := self._by_ticket.get(ticket):
            return preparation
        raise NotFound(
            "The server no longer has this set-up: it was left unfinished, or the server has "
            "restarted. Make the session again."
        )

    def tidy(self) -> None:
        """Delete the set-ups that were abandoned, by a browser or by a server that was killed."""
        with self._lock:
            for ticket, preparation in list(self._by_ticket.items()):
                is_uploading = preparation.stage == "uploading"
                patience = ABANDONED_AFTER_SECONDS if is_uploading else OUTCOME_KEPT_SECONDS
                is_idle = time.monotonic() - preparation.touched > patience
                if is_idle and preparation.stage != "scoring":
                    self._drop(ticket)
            in_use = {p.folder for p in self._by_ticket.values() if p.stage != "ended"}
        self._store.tidy(in_use)

    def _at(self, stage: Stage) -> dict[str, Preparation]:
        return {ticket: each for ticket, each in self._by_ticket.items() if each.stage == stage}

    def _drop(self, ticket: str) -> None:
        self._by_ticket.pop(ticket).cancel()

    def _keep_tidy(self) -> None:
        while True:
            self.tidy()
            time.sleep(ABANDONED_AFTER_SECONDS / 6)
