"""Looks into files without decoding their slices. This runs in the workers.

pydicom and nibabel are imported at the first file that needs them. They would triple the time
that a worker takes to start, and the process that calls it has no use for them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from covfuse.scans.discovery.archives import peek_inside_gzip, unpack
from covfuse.scans.entry import Entry, Skipped, Unreadable
from covfuse.scans.formats.dicom.frame import DicomFrame
from covfuse.scans.formats.kinds import check_not_hidden, identify, match_kind, read_head
from covfuse.scans.formats.pictures import picture_frame, split_pages
from covfuse.scans.frame import Frame
from covfuse.scans.limits import Allowance
from covfuse.scans.privacy import Patient


@dataclass(frozen=True)
class Container:
    """A file that must be unpacked before its slices can be read one by one."""

    entry: Entry
    kind: Literal["archive", "volume", "pages"]


Finding = DicomFrame | Frame | Container | Skipped | Patient


def inspect_all(entries: Sequence[Entry]) -> list[Finding]:
    findings: list[Finding] = []
    for entry in entries:
        try:
            findings += _inspect(entry)
        except Unreadable as error:
            findings.append(error.skipped(entry.name))
        Allowance().spend(files=len(findings))
    return findings


def open_container(
    container: Container, folder: Path, allowance: Allowance
) -> tuple[list | Unreadable, Allowance]:
    """Its entries or frames. The allowance is a copy, so it is sent back, after a failure too."""
    try:
        if container.kind == "volume":
            from covfuse.scans.formats.volumes import split_volume

            return split_volume(container.entry, folder, allowance), allowance
        split = unpack if container.kind == "archive" else split_pages
        return split(container.entry, folder, allowance), allowance
    except Unreadable as error:
        return error, allowance


def _inspect(entry: Entry) -> Iterator[Finding]:
    check_not_hidden(entry)
    kind = identify(entry.name, read_head(entry.path))
    if kind == "dicom":
        from covfuse.scans.formats.dicom.header import dicom_frames, named_patients

        try:
            yield from dicom_frames(entry)
        except Unreadable as error:
            yield error.skipped(entry.name)
            yield from named_patients(entry)
    elif kind == "picture":
        yield picture_frame(entry) or Container(entry, "pages")
    else:
        inner = match_kind(peek_inside_gzip(entry.path)) if kind == "gzip" else kind
        yield Container(entry, "volume" if inner == "nifti" else "archive")
