"""One page's scans, from all its uploads, scored in turn."""

import secrets
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import Context
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from pathlib import Path

from fastapi import HTTPException

from covfuse.errors import InputError
from covfuse.reports.scan_table import PatientLabels
from covfuse.reports.summary import summarise
from covfuse.scans.discovery.picture_series import as_one_scan, stacked
from covfuse.scans.entry import Skipped
from covfuse.scans.limits import MAX_SLICES
from covfuse.scans.scratch import Scratch
from covfuse.scans.series import Series
from covfuse.ui.scan.held_files import HeldFiles
from covfuse.ui.scan.scoring import Scorer, Scoring
from covfuse.ui.server.gradio_internals import Account
from covfuse.ui.viewer_messages import thumbnail_url

MAX_SCANS = 5_000
MAX_HELD_SLICES = 50_000
"""Each slice's result takes about 50 kB of the server's memory."""
THUMBNAIL_PX = 64


@dataclass(eq=False)
class Arrival:
    """An upload. The page names it, so that it can cancel it before any answer has come."""

    name: str
    folder: Path
    scratch: Scratch
    skipped: tuple[Skipped, ...] = ()
    awaiting_call: list[Path] = field(default_factory=list)
    """The file of a `/predict` call, until the call takes it."""


@dataclass(eq=False)
class Scan:
    number: int
    """From 1, and never used again in its worklist."""
    patient: str | None
    arrival: Arrival
    scoring: Scoring
    thumbnail: str | None = None
    changed_at: int = 0
    """The worklist's version when its row last changed."""

    @property
    def series(self) -> Series:
        return self.scoring.series


class Worklist:
    """Its `key` is the only way to it. The key is never in a URL, where logs would keep it."""

    def __init__(
        self, scorer: Scorer, visitor: str, account: Account, clock: Callable[[], float]
    ) -> None:
        self.key = secrets.token_hex(16)
        self.visitor, self.account = visitor, account
        self.files = HeldFiles(Path(tempfile.gettempdir(), self.key))
        self.arrivals: dict[str, Arrival] = {}
        """Those that have not yet become scans."""
        self.context = Context()
        """What its scans are scored in: see `Scorer.submit`."""
        self.used_at = clock()
        self.left_at: float | None = None
        self._scorer, self._clock = scorer, clock
        self._lock = threading.RLock()
        self._scans: dict[int, Scan] = {}
        self._removed_at: dict[int, int] = {}
        self._version = self._last_number = 0
        self._patients = PatientLabels()
        # By whether they hold lone slices. One scan of each is with the scorer at a time, so
        # that a long worklist takes turns with everyone else's.
        self._queues: dict[bool, deque[Scan]] = {True: deque(), False: deque()}
        self._submitted: set[bool] = set()

    @property
    def scans(self) -> list[Scan]:
        with self._lock:
            return list(self._scans.values())

    @property
    def is_scoring(self) -> bool:
        with self._lock:
            return bool(self._submitted)

    @property
    def uploads_under_way(self) -> int:
        """On their way in, or with a scan that is still to be scored."""
        return len(self.arrivals) + len({s.arrival for s in self.scans if s.scoring.is_active})

    def touch(self) -> None:
        self.used_at = self._clock()

    def scan(self, number: int) -> Scan:
        if found := self._scans.get(number):
            return found
        raise HTTPException(HTTPStatus.NOT_FOUND, f"Scan {number} is no longer in the worklist.")

    def news(self, since: int) -> tuple[int, list[Scan], list[int]]:
        """The version, the scans that changed after `since`, and the numbers that were removed."""
        with self._lock:
            changed = [
                s for s in self.scans if s.changed_at > since or s.scoring.state == "running"
            ]
            removed = [number for number, at in self._removed_at.items() if at > since]
            return self._version, changed, removed

    @contextmanager
    def lending(self, numbers: Sequence[int]) -> Iterator[list[Series]]:
        """Their files stay until the block ends, even if the scans are removed."""
        with self._lock:
            lent = [self.scan(number).series for number in dict.fromkeys(numbers)]
            self.files.hold(lent)
        try:
            yield lent
        finally:
            self.files.release(lent)

    def expect(self, name: str) -> Arrival:
        with self._lock:
            self.arrivals[name] = Arrival(name, *self.files.new_folder())
            return self.arrivals[name]

    def add(self, arrival: Arrival, found: Sequence[Series]) -> list[Scan]:
        with self._lock:
            if self.arrivals.get(arrival.name) is not arrival:
                raise InputError("The upload was cancelled.")
            return self._add(arrival, found)

    def end_arrival(self, arrival: Arrival) -> None:
        """Deletes whatever of it has not become a scan."""
        with self._lock:
            if self.arrivals.get(arrival.name) is arrival:
                del self.arrivals[arrival.name]
        self.files.sweep(arrival.folder)

    def cancel_upload(self, name: str) -> None:
        with self._lock:
            if arrival := self.arrivals.get(name):
                self.end_arrival(arrival)
            self.remove([scan.number for scan in self.scans if scan.arrival.name == name])

    def remove(self, numbers: Sequence[int]) -> None:
        with self._lock:
            removed = [scan for number in numbers if (scan := self._scans.pop(number, None))]
            self._version += 1
            for scan in removed:
                scan.scoring.end("cancelled")
                self._removed_at[scan.number] = self._version
        self.files.release(scan.series for scan in removed)

    def regroup(self, numbers: Sequence[int], *, as_one: bool) -> list[Scan]:
        """Puts one scan of all these scans' pictures in their place, or one of each picture."""
        with self.lending(numbers) as lent:
            pictures = [frame for series in lent for frame in series.frames]
            if {frame.format for frame in pictures} != {"picture"}:
                raise InputError(
                    "Only pictures can be joined or parted. A header settles the rest."
                )
            if as_one and len({frame.shape for frame in pictures}) > 1:
                raise InputError("These pictures differ in size, so they can't be one scan.")
            if as_one and len(pictures) > MAX_SLICES:
                raise InputError(f"A scan has {MAX_SLICES:,} slices at most.")
            found = [as_one_scan(pictures)] if as_one else [stacked([each]) for each in pictures]
            with self._lock:
                replaced = [self.scan(number) for number in numbers]
                self._check_room(found, replaced)
                self.remove(numbers)
                return self._add(replaced[0].arrival, found)

    def score_next(self, scan: Scan) -> None:
        """Moves a scan that waits to the front."""
        with self._lock:
            if scan.scoring.state == "waiting":
                self._queues[len(scan.series) == 1].appendleft(scan)
                self._advance()

    def score_again(self, scan: Scan) -> None:
        with self._lock:
            if scan.number in self._scans and scan.scoring.state in ("cancelled", "failed"):
                scan.scoring = Scoring(scan.series)
                self._note_change(scan)
            self.score_next(scan)

    def cancel_scoring(self, scan: Scan) -> None:
        scan.scoring.end("cancelled")
        self._note_change(scan)

    def erase(self) -> None:
        with self._lock:
            self.remove(list(self._scans))
            for arrival in list(self.arrivals.values()):
                self.end_arrival(arrival)
        self.files.close()

    def _add(self, arrival: Arrival, found: Sequence[Series]) -> list[Scan]:
        self._check_room(found, [])
        self.files.hold(found)
        added = []
        for series in found:
            self._last_number += 1
            scan = Scan(self._last_number, self._patients.of(series), arrival, Scoring(series))
            self._scans[scan.number] = scan
            self._queues[len(series) == 1].append(scan)
            self._note_change(scan)
            added.append(scan)
        self._advance()
        return added

    def _check_room(self, found: Sequence[Series], replaced: Sequence[Scan]) -> None:
        gone = set(replaced)
        after = [*found, *(scan.series for scan in self.scans if scan not in gone)]
        if len(after) > MAX_SCANS or sum(map(len, after)) > MAX_HELD_SLICES:
            raise InputError(
                f"A worklist holds {MAX_SCANS:,} scans and {MAX_HELD_SLICES:,} slices at most. "
                "Remove some, or use covfuse predict, which has no such limit."
            )

    def _note_change(self, scan: Scan) -> None:
        with self._lock:
            self._version += 1
            scan.changed_at = self._version

    def _advance(self) -> None:
        for is_lone, queue in self._queues.items():
            while queue and is_lone not in self._submitted:
                scan = queue.popleft()
                if scan.scoring.state == "waiting":
                    self._submitted.add(is_lone)
                    future = self._scorer.submit(scan.scoring, self.context)
                    future.add_done_callback(partial(self._finish, scan))

    def _finish(self, scan: Scan, _: Future[None]) -> None:
        try:
            if result := scan.scoring.result:
                key_slice = scan.series.read(summarise(result).key_slices[0])
                scan.thumbnail = thumbnail_url(key_slice, THUMBNAIL_PX)
        finally:
            with self._lock:
                self.touch()
                self._note_change(scan)
                self._submitted.discard(len(scan.series) == 1)
                self._advance()
