"""Limits how fast a visitor can guess at a password or a key."""

import threading
import time
from collections.abc import Callable
from http import HTTPStatus

from fastapi import HTTPException

MAX_WRONG = 10
WINDOW_MINUTES = 10
MAX_VISITORS = 10_000


class Guesses:
    """A wrong secret counts once however often it is sent, as a page with an old link does."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._wrong: dict[str, dict[int, float]] = {}
        """By visitor, the longest quiet first: when each secret's hash was last sent."""

    def is_barred(self, visitor: str) -> bool:
        with self._lock:
            return len(self._recent(visitor)) >= MAX_WRONG

    def refuse_if_barred(self, visitor: str) -> None:
        if self.is_barred(visitor):
            raise HTTPException(
                HTTPStatus.TOO_MANY_REQUESTS,
                "Too many wrong links or keys came from your address. "
                f"Try again in {WINDOW_MINUTES} minutes.",
                {"Retry-After": str(60 * WINDOW_MINUTES)},
            )

    def note_wrong(self, visitor: str, secret: str) -> None:
        with self._lock:
            recent = self._recent(visitor) | {hash(secret): self._clock()}
            self._wrong.pop(visitor, None)
            self._wrong[visitor] = recent
            if len(self._wrong) > MAX_VISITORS:
                del self._wrong[next(iter(self._wrong))]

    def _recent(self, visitor: str) -> dict[int, float]:
        since = self._clock() - 60 * WINDOW_MINUTES
        return {guess: at for guess, at in self._wrong.get(visitor, {}).items() if at > since}
