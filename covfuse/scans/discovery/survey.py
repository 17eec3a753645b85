"""Finds every slice in an upload, opening archives and reading headers in the workers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from covfuse.scans import workers
from covfuse.scans.discovery.inspection import Container, Finding, inspect_all, open_container
from covfuse.scans.discovery.scratch import Scratch
from covfuse.scans.entry import Entry, Skipped, Unreadable
from covfuse.scans.formats.dicom.frame import DicomFrame
from covfuse.scans.frame import Frame
from covfuse.scans.limits import MAX_ARCHIVE_DEPTH, MAX_FILES, MAX_PIXELS, Allowance, too_large
from covfuse.scans.privacy import Patient

FILES_PER_TASK = 32
UNPACK_TIMEOUT_S = 900


@dataclass
class Survey:
    dicom: list[DicomFrame] = field(default_factory=list)
    pictures: list[Frame] = field(default_factory=list)
    volumes: list[list[Frame]] = field(default_factory=list)
    paged: list[list[Frame]] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    patients: set[Patient] = field(default_factory=set)
    """Of skipped files too."""


def survey(entries: Iterable[Entry], scratch: Scratch) -> Survey:
    surveyor = _Surveyor(scratch)
    listed = list(islice(entries, MAX_FILES + 1))
    surveyor.allowance.spend(files=len(listed))
    surveyor.add(listed, depth=0)
    return surveyor.found


class _Surveyor:
    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch
        self.found = Survey()
        self.allowance = Allowance()
        self.pixels = 0

    def add(self, entries: Sequence[Entry], depth: int) -> None:
        tasks = (entries[i : i + FILES_PER_TASK] for i in range(0, len(entries), FILES_PER_TASK))
        for findings in workers.map_ahead(_inspect_in_worker, tasks, ahead=2):
            for finding in findings:
                if isinstance(finding, Skipped):
                    self.found.skipped.append(finding)
                elif isinstance(finding, Patient):
                    self.found.patients.add(finding)
                elif isinstance(finding, DicomFrame):
                    self.found.patients.add(finding.patient)
                    self.found.dicom.append(finding)
                    self.allowance.spend(files=bool(finding.frame.number))
                    self._count_pixels([finding.frame])
                elif isinstance(finding, Frame):
                    self.found.pictures.append(finding)
                    self._count_pixels([finding])
                else:
                    try:
                        self._open(finding, depth)
                    except Unreadable as error:
                        self.found.skipped.append(error.skipped(finding.entry.name))

    def _open(self, container: Container, depth: int) -> None:
        if container.kind != "archive":
            frames = self._unpack(container)
            (self.found.volumes if container.kind == "volume" else self.found.paged).append(frames)
            self._count_pixels(frames)
            return
        if depth == MAX_ARCHIVE_DEPTH:
            raise Unreadable(
                f"is nested past the limit of {MAX_ARCHIVE_DEPTH} archives deep. Unpack it first."
            )
        inside = self._unpack(container)
        self.found.skipped += [item for item in inside if isinstance(item, Skipped)]
        self.add([item for item in inside if isinstance(item, Entry)], depth + 1)

    def _unpack(self, container: Container) -> list:
        task = open_container, container, self.scratch.new_folder(), self.allowance
        result, self.allowance = workers.call(*task, timeout_s=UNPACK_TIMEOUT_S)
        if isinstance(result, Unreadable):
            raise result
        return result

    def _count_pixels(self, frames: Iterable[Frame]) -> None:
        self.pixels += sum(frame.shape[0] * frame.shape[1] for frame in frames)
        if self.pixels > MAX_PIXELS:
            raise too_large(f"more than {MAX_PIXELS // 10**9} billion pixels")


def _inspect_in_worker(entries: Sequence[Entry]) -> list[Finding]:
    try:
        return workers.call(inspect_all, entries)
    except Unreadable as crash:
        if len(entries) == 1:
            return [crash.skipped(entries[0].name)]
        return [finding for entry in entries for finding in _inspect_in_worker([entry])]
