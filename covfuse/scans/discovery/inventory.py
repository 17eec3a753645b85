"""Finds every slice in an upload. The workers open its archives and read its headers.

pydicom, nibabel and SimpleITK are imported at the first file that needs them. They would triple
the time that a worker takes to start, and the process that calls it has no use for them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal

from covfuse.scans import workers
from covfuse.scans.discovery.archives import peek_inside_gzip, unpack
from covfuse.scans.entry import Entry, Skipped, Unreadable, parsing
from covfuse.scans.formats.kinds import check_not_hidden, identify, match_kind, read_head
from covfuse.scans.formats.pictures import picture_frame, split_pages
from covfuse.scans.formats.volumes.text_header import read_text_header
from covfuse.scans.frame import DicomFrame, Frame
from covfuse.scans.limits import MAX_ARCHIVE_DEPTH, MAX_FILES, MAX_PIXELS, Allowance, too_large
from covfuse.scans.scratch import Scratch

FILES_PER_TASK = 32
UNPACK_TIMEOUT_S = 900
QUICK_TO_UNPACK_BYTES = 2**23
NO_VOXELS = (
    "is a header whose file of voxels is not in the upload. Send both, or the folder that has them."
)


@dataclass
class Inventory:
    dicom: list[DicomFrame] = field(default_factory=list)
    pictures: list[Frame] = field(default_factory=list)
    volumes: list[list[Frame]] = field(default_factory=list)
    paged: list[list[Frame]] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


@dataclass(frozen=True)
class Container:
    """A file that must be unpacked before its slices can be read one by one."""

    entry: Entry
    kind: Literal["archive", "nifti", "nrrd", "metaimage", "pages"]
    data_name: str | None = None
    """Of another file of the upload, which has this header's voxels."""


Content = DicomFrame | Frame | Container | Skipped


def take_inventory(entries: Iterable[Entry], scratch: Scratch) -> Inventory:
    search = _Search(scratch)
    listed = list(islice(entries, MAX_FILES + 1))
    search.allowance.spend(files=len(listed))
    search.add(listed, depth=0)
    return search.found


class _Search:
    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch
        self.found = Inventory()
        self.allowance = Allowance()
        self.pixels = 0

    def add(self, entries: Sequence[Entry], depth: int) -> None:
        tasks = (entries[i : i + FILES_PER_TASK] for i in range(0, len(entries), FILES_PER_TASK))
        containers, skipped = [], []
        for contents in workers.map_ahead(_inspect_in_worker, tasks, ahead=2):
            for content in contents:
                if isinstance(content, Skipped):
                    skipped.append(content)
                elif isinstance(content, DicomFrame):
                    self.found.dicom.append(content)
                    self.allowance.spend(files=bool(content.frame.number))
                    self._count_pixels([content.frame])
                elif isinstance(content, Frame):
                    self.found.pictures.append(content)
                    self._count_pixels([content])
                else:
                    containers.append(content)
        voxel_files = {container.data_name for container in containers}
        self.found.skipped += [item for item in skipped if item.name not in voxel_files]
        paths = {entry.name: entry.path for entry in entries}
        for container in containers:
            if container.entry.name in voxel_files and not container.data_name:
                continue
            data = paths.get(container.data_name) if container.data_name else container.entry.path
            try:
                if data is None:
                    raise Unreadable(NO_VOXELS)
                self._open(container, data, depth)
            except Unreadable as error:
                self.found.skipped.append(error.skipped(container.entry.name))
            if depth and not container.data_name:  # our own copy, which is now unpacked
                container.entry.path.unlink(missing_ok=True)

    def _open(self, container: Container, data: Path, depth: int) -> None:
        if container.kind != "archive":
            frames = self._unpack(container, data)
            (self.found.paged if container.kind == "pages" else self.found.volumes).append(frames)
            self._count_pixels(frames)
            return
        if depth == MAX_ARCHIVE_DEPTH:
            raise Unreadable(
                f"is nested past the limit of {MAX_ARCHIVE_DEPTH} archives deep. Unpack it first."
            )
        inside = self._unpack(container, data)
        self.found.skipped += [item for item in inside if isinstance(item, Skipped)]
        self.add([item for item in inside if isinstance(item, Entry)], depth + 1)

    def _unpack(self, container: Container, data: Path) -> list:
        with parsing("file"):
            is_long = data.stat().st_size > QUICK_TO_UNPACK_BYTES
        task = _unpack, container, data, self.scratch.new_folder(), self.allowance
        result, self.allowance = workers.call(*task, timeout_s=UNPACK_TIMEOUT_S, is_long=is_long)
        if isinstance(result, Unreadable):
            raise result
        return result

    def _count_pixels(self, frames: Iterable[Frame]) -> None:
        self.pixels += sum(frame.shape[0] * frame.shape[1] for frame in frames)
        if self.pixels > MAX_PIXELS:
            raise too_large(f"more than {MAX_PIXELS // 10**9} billion pixels")


def _inspect_in_worker(entries: Sequence[Entry]) -> list[Content]:
    try:
        return workers.call(inspect_all, entries)
    except Unreadable as crash:
        if len(entries) == 1:
            return [crash.skipped(entries[0].name)]
        return [content for entry in entries for content in _inspect_in_worker([entry])]


def inspect_all(entries: Sequence[Entry]) -> list[Content]:
    """What the files hold, without decoding any slice."""
    contents: list[Content] = []
    for entry in entries:
        try:
            contents += _inspect(entry)
        except Unreadable as error:
            contents.append(error.skipped(entry.name))
        Allowance().spend(files=len(contents))
    return contents


def _inspect(entry: Entry) -> Sequence[Content]:
    check_not_hidden(entry)
    kind = identify(entry.name, read_head(entry.path))
    if kind == "dicom":
        from covfuse.scans.formats.dicom.header import dicom_frames

        return dicom_frames(entry)
    if kind == "picture":
        return [picture_frame(entry) or Container(entry, "pages")]
    if kind == "nrrd" or kind == "metaimage":
        return [Container(entry, kind, read_text_header(entry, kind).data_name)]
    inner = match_kind(peek_inside_gzip(entry.path)) if kind == "gzip" else kind
    return [Container(entry, "nifti" if inner == "nifti" else "archive")]


def _unpack(
    container: Container, data: Path, folder: Path, allowance: Allowance
) -> tuple[list | Unreadable, Allowance]:
    """Its entries or frames. The allowance is a copy, so it is sent back, after a failure too."""
    entry, kind = container.entry, container.kind
    try:
        if kind == "nifti":
            from covfuse.scans.formats.volumes.nifti import split_nifti

            return split_nifti(entry, folder, allowance), allowance
        if kind == "nrrd" or kind == "metaimage":
            from covfuse.scans.formats.volumes.itk import split_itk

            return split_itk(entry, kind, data, folder, allowance), allowance
        return (unpack if kind == "archive" else split_pages)(entry, folder, allowance), allowance
    except Unreadable as error:
        return error, allowance
