"""Holds each upload for its sender alone, for a stated time."""

import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path

from fastapi import HTTPException

from covfuse.scans.upload import Upload
from covfuse.ui.scan.scoring import Scoring

KEEP_MINUTES = 60
KEEP_UNUSED_MINUTES = 10
MAX_HELD = 500
VISITOR_MAX_BUSY = 3
VISITOR_MAX_HELD = 10
GONE = f"This upload is no longer here: uploads are kept for {KEEP_MINUTES} minutes. Send it again."


class HeldUpload:
    """Its `key` is the only way to it. The key is never in a URL, where logs would keep it."""

    def __init__(self, visitor: str) -> None:
        self.key = secrets.token_hex(16)
        self.visitor = visitor
        self.folder = Path(tempfile.gettempdir(), self.key)
        self.folder.mkdir(mode=0o700, parents=True)
        self.arrived: float | None = None
        self.awaiting_call: list[Path] = []
        """The file of a `/predict` call, until the call takes it."""
        self.upload: Upload | None = None
        self.scorings: dict[int, Scoring] = {}

    @property
    def is_busy(self) -> bool:
        """On its way in, or waiting for the model, or being scored."""
        return self.upload is None or any(s.is_active for s in list(self.scorings.values()))

    def start_scoring(self, number: int) -> Scoring:
        """One series at a time, so that an upload takes one place in the queue."""
        assert self.upload
        known = self.scorings.get(number)
        if known is None or known.state in ("cancelled", "failed"):
            self.cancel_scoring()
            self.scorings[number] = Scoring(self.upload.series[number])
        return self.scorings[number]

    def cancel_scoring(self) -> None:
        for scoring in list(self.scorings.values()):
            scoring.end("cancelled")

    def erase(self) -> None:
        self.cancel_scoring()
        if self.upload:
            self.upload.close()
        shutil.rmtree(self.folder, ignore_errors=True)


class UploadStore:
    def __init__(self, limits_visitors: bool, clock: Callable[[], float] = time.time) -> None:
        self._limits_visitors = limits_visitors
        self._clock = clock
        self._lock = threading.RLock()
        self._held: dict[str, HeldUpload] = {}

    @contextmanager
    def receiving(self, visitor: str) -> Iterator[HeldUpload]:
        """A place for a new upload, deleted again if filling it fails."""
        with self._lock:
            self._make_room(list(self._held.values()), MAX_HELD)
            if self._limits_visitors:
                self._check_turn(visitor)
                self._make_room(self._uploads_of(visitor), VISITOR_MAX_HELD)
            held = HeldUpload(visitor)
            self._held[held.key] = held
        try:
            yield held
        except BaseException:
            self.delete(held)
            raise
        held.arrived = self._clock()

    def queue(self, held: HeldUpload, number: int) -> Scoring:
        """Start scoring one of an upload's series, if its sender has a place left."""
        with self._lock:
            if self._limits_visitors and not held.is_busy:
                self._check_turn(held.visitor)
            return held.start_scoring(number)

    def find(self, key: str) -> HeldUpload | None:
        return self._held.get(key)

    def delete(self, held: HeldUpload) -> None:
        with self._lock:
            self._held.pop(held.key, None)
        held.erase()

    def delete_expired(self) -> None:
        for held in list(self._held.values()):
            # A minute early, since this runs only now and then.
            minutes = (KEEP_MINUTES if held.upload else KEEP_UNUSED_MINUTES) - 1
            if held.arrived is not None and self._clock() - held.arrived >= 60 * minutes:
                self.delete(held)

    def _uploads_of(self, visitor: str) -> list[HeldUpload]:
        return [held for held in self._held.values() if held.visitor == visitor]

    def _check_turn(self, visitor: str) -> None:
        if sum(held.is_busy for held in self._uploads_of(visitor)) >= VISITOR_MAX_BUSY:
            raise HTTPException(
                HTTPStatus.TOO_MANY_REQUESTS,
                f"You have {VISITOR_MAX_BUSY} scans under way. Wait for one, or cancel it.",
            )

    def _make_room(self, oldest_first: list[HeldUpload], limit: int) -> None:
        if len(oldest_first) < limit:
            return
        finished = next((held for held in oldest_first if not held.is_busy), None)
        if finished is None:
            raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, "The server is busy. Try again.")
        self.delete(finished)
