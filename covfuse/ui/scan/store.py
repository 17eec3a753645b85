"""Holds each worklist for its own page and account alone, for a stated time."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from http import HTTPStatus

from fastapi import HTTPException, Request

from covfuse.scans.series import Series
from covfuse.ui.scan.scoring import Scorer
from covfuse.ui.scan.worklist import Arrival, Scan, Worklist
from covfuse.ui.server.gradio_internals import Account
from covfuse.ui.server.guard import account_of

KEEP_MINUTES = 60
"""After its last use."""
KEEP_LEFT_MINUTES = 5
"""After its page has gone, which may be only to reload."""
KEEP_UNCALLED_MINUTES = 10
MAX_HELD = 500
VISITOR_MAX_BUSY = 3
VISITOR_MAX_HELD = 10
GONE = (
    f"These scans are no longer here. They are deleted at sign-out, {KEEP_MINUTES} minutes after "
    "their last use, and when the server stops."
)


class WorklistStore:
    def __init__(
        self, scorer: Scorer, limits_visitors: bool, clock: Callable[[], float] = time.time
    ) -> None:
        self.scorer = scorer
        self._limits_visitors = limits_visitors
        self._clock = clock
        self._lock = threading.RLock()
        self._held: dict[str, Worklist] = {}

    def open(self, visitor: str, account: Account) -> Worklist:
        with self._lock:
            self._check_turn(visitor)
            self._make_room(self._all(), MAX_HELD)
            if self._limits_visitors:
                self._make_room(self._of_visitor(visitor), VISITOR_MAX_HELD)
            worklist = Worklist(self.scorer, visitor, account, self._clock)
            self._held[worklist.key] = worklist
            return worklist

    def find(self, key: str, account_name: str) -> Worklist | None:
        worklist = self._held.get(key)
        return worklist if worklist and worklist.account.name == account_name else None

    def of_request(self, request: Request) -> Worklist:
        worklist = self.find(request.headers.get("X-Worklist-Key", ""), account_of(request).name)
        if worklist is None:
            raise HTTPException(HTTPStatus.GONE, GONE)
        worklist.left_at = None
        return worklist

    async def requested(self, request: Request) -> Worklist:
        """As a route's dependency, which would otherwise wait for a thread."""
        return self.of_request(request)

    def lend(
        self, request: Request, numbers: Sequence[int]
    ) -> AbstractContextManager[list[Series]]:
        """For a review session, which is made long after the request."""
        return self.of_request(request).lending(numbers)

    def expect(self, worklist: Worklist, name: str) -> Arrival:
        """A place for an upload, if its sender has a turn left."""
        with self._lock:
            worklist.cancel_upload(name)  # the page may be trying again
            self._check_turn(worklist.visitor)
            worklist.touch()
            return worklist.expect(name)

    def score_again(self, worklist: Worklist, scan: Scan) -> None:
        with self._lock:
            if not worklist.is_scoring:
                self._check_turn(worklist.visitor)
            worklist.score_again(scan)

    def note_leaving(self, worklist: Worklist) -> None:
        worklist.left_at = self._clock()

    def sign_out(self, account: Account, is_everywhere: bool) -> None:
        for worklist in self._all():
            if worklist.account == account or (
                is_everywhere and worklist.account.name == account.name
            ):
                self.delete(worklist)

    def delete(self, worklist: Worklist) -> None:
        with self._lock:
            self._held.pop(worklist.key, None)
        worklist.erase()

    def delete_all(self) -> None:
        for worklist in self._all():
            self.delete(worklist)

    def delete_expired(self) -> None:
        def is_past(since: float | None, minutes: int) -> bool:
            # Half a minute early, since this runs only now and then.
            return since is not None and self._clock() - since >= 60 * minutes - 30

        for worklist in self._all():
            arrivals = list(worklist.arrivals.values())
            is_uncalled = any(arrival.awaiting_call for arrival in arrivals)
            if (arrivals and not is_uncalled) or worklist.is_scoring:
                worklist.touch()
            minutes = KEEP_UNCALLED_MINUTES if is_uncalled else KEEP_MINUTES
            if is_past(worklist.used_at, minutes) or is_past(worklist.left_at, KEEP_LEFT_MINUTES):
                self.delete(worklist)

    def _all(self) -> list[Worklist]:
        with self._lock:
            return list(self._held.values())

    def _of_visitor(self, visitor: str) -> list[Worklist]:
        return [worklist for worklist in self._all() if worklist.visitor == visitor]

    def _check_turn(self, visitor: str) -> None:
        if not self._limits_visitors:
            return
        if sum(each.uploads_under_way for each in self._of_visitor(visitor)) >= VISITOR_MAX_BUSY:
            raise HTTPException(
                HTTPStatus.TOO_MANY_REQUESTS,
                f"You have {VISITOR_MAX_BUSY} uploads under way. Wait for one, or cancel it.",
            )

    def _make_room(self, held: list[Worklist], limit: int) -> None:
        """An upload that has not arrived yields too, or stalled ones could shut everyone out."""
        if len(held) < limit:
            return
        idle = [worklist for worklist in held if not worklist.is_scoring]
        if not idle:
            raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, "The server is busy. Try again.")
        # A crowd that has sent nothing makes room among itself, and costs nobody their results.
        empty = [worklist for worklist in idle if not worklist.scans]
        yielding = empty if 2 * len(empty) > limit else idle
        self.delete(min(yielding, key=lambda worklist: worklist.used_at))
