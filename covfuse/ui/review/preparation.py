"""A session on its way: uploaded over many requests, then scored in the background."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from covfuse.errors import InputError
from covfuse.review.errors import NotAllowed, NotFound
from covfuse.review.storage.records import new_secret
from covfuse.review.storage.session import Session
from covfuse.review.storage.store import ABANDONED_AFTER_SECONDS, Store
from covfuse.ui.review.router import storage_message

MAX_FILES = 500_000
MAX_BYTES = 250 * 1024**3
SCORED_AT_ONCE = 2
MAX_UNFINISHED = 20
OUTCOME_KEPT_SECONDS = 7 * 24 * 3600

Work = Callable[[Callable[[int, int], None]], Session]


class Preparation:
    def __init__(self, store: Store) -> None:
        self._uploaded = ExitStack()
        self.folder = self._uploaded.enter_context(store.scratch())
        """Deleted at the end, whatever the outcome: these files have names and headers."""
        self.state: dict[str, Any] = {"done": 0, "total": None}
        """Gains `key` or `error` at the end."""
        self.has_ended = False
        self.touched = time.monotonic()
        self._files = self._bytes = 0
        self._is_started = self._is_cancelled = False
        self._lock = threading.Lock()

    def count(self, files: Sequence[Path] = ()) -> None:
        """Call before and after each batch of the upload."""
        if self._is_started or self.has_ended:
            raise NotAllowed("This upload is closed. Make the session again.")
        self.touched = time.monotonic()
        self._files += len(files)
        self._bytes += sum(file.stat().st_size for file in files)
        if self._files > MAX_FILES or self._bytes > MAX_BYTES:
            self.cancel()
            raise InputError(
                f"A session takes {MAX_FILES:,} files and {MAX_BYTES // 1024**3} GB at most. "
                "Divide the cases."
            )

    def start(self, workers: ThreadPoolExecutor, work: Work) -> None:
        """A second call does nothing."""
        with self._lock:
            if not (self._is_started or self.has_ended):
                self._is_started = True
                workers.submit(self._run, work)

    def cancel(self, *, only_if_waiting: bool = False) -> None:
        with self._lock:
            if not (self._is_started or self.has_ended):
                self._end(error="Cancelled.")
            self._is_cancelled |= not only_if_waiting

    def _run(self, work: Work) -> None:
        try:
            self._end(key=work(self._advance).lead_key())
        except CancelledError:
            self._end(error="Cancelled.")
        except InputError as error:
            self._end(error=str(error))
        except OSError as error:
            self._end(error=storage_message(error))
        except Exception:
            logging.getLogger(__name__).exception("A review session could not be made")
            self._end(error="The session could not be made. The server's log says why.")

    def _advance(self, done: int, total: int) -> None:
        # Python waits for this thread at exit, so Ctrl-C must stop it too.
        if self._is_cancelled or not threading.main_thread().is_alive():
            raise CancelledError
        self.state = {"done": done, "total": total}

    def _end(self, **outcome: str) -> None:
        self._uploaded.close()
        self.state, self.has_ended, self.touched = self.state | outcome, True, time.monotonic()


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
            if sum(not p.has_ended for p in self._by_ticket.values()) >= MAX_UNFINISHED:
                raise InputError(f"{MAX_UNFINISHED} sessions are being made. Try again later.")
            ticket = new_secret()
            self._by_ticket[ticket] = Preparation(self._store)
        return ticket

    def find(self, ticket: str) -> Preparation:
        if preparation := self._by_ticket.get(ticket):
            return preparation
        raise NotFound("The server restarted while the session was being made. Make it again.")

    def tidy(self) -> None:
        """Delete the uploads that were abandoned, by a browser or by a server that was killed."""
        with self._lock:
            for ticket, preparation in list(self._by_ticket.items()):
                idle = time.monotonic() - preparation.touched
                if preparation.has_ended and idle > OUTCOME_KEPT_SECONDS:
                    del self._by_ticket[ticket]
                elif idle > ABANDONED_AFTER_SECONDS:
                    preparation.cancel(only_if_waiting=True)
            in_use = {p.folder for p in self._by_ticket.values() if not p.has_ended}
        self._store.tidy(in_use)

    def _keep_tidy(self) -> None:
        while True:
            self.tidy()
            time.sleep(ABANDONED_AFTER_SECONDS / 6)
