"""Slices of one scan in anatomical order. Pixels stay on disk until they are asked for."""

import posixpath
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from covfuse.scans import workers
from covfuse.scans.entry import Unreadable
from covfuse.scans.formats.decode import THE_FILE, decode
from covfuse.scans.formats.grey_levels import AIR_HU
from covfuse.scans.frame import Frame, GeometryDoubt, Patient
from covfuse.scans.scratch import Scratch
from covfuse.scans.slice import Slice

if TYPE_CHECKING:
    from pydicom import Dataset

READ_AHEAD_SLICES = 8
READ_AHEAD_PIXELS = 2**24


@dataclass(frozen=True, eq=False)
class Series:
    """One patient's slices from the head down. A lone slice is a series of one."""

    name: str
    """Made from file names and the series number, never from a header's text."""
    frames: tuple[Frame, ...] = field(repr=False)
    notes: tuple[str, ...] = ()
    """What the reader had to assume, in sentences for the user. They name no file."""
    scratch: Scratch | None = field(default=None, repr=False)
    """Keeps the unpacked files for as long as the series is in use."""
    decoded: Slice | None = field(default=None, repr=False)
    """The slice of an upload that holds no other: it was decoded to check it."""
    patient: Patient | None = field(default=None, repr=False)
    """Only to tell patients apart. None where no header names one."""
    is_stacked_by_guess: bool = False
    """These are pictures, and only their names and their likeness say that they are one scan."""

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def positions_mm(self) -> tuple[float, ...] | None:
        """Falling from the head down. None where the files don't say, as with pictures."""
        positions = tuple(f.position_mm for f in self.frames if f.position_mm is not None)
        return positions if len(positions) == len(self) else None

    @property
    def path(self) -> str:
        """Inside the upload: its one file, or the folder that its files share."""
        return posixpath.commonpath([frame.name for frame in self.frames])

    @property
    def geometry_doubt(self) -> GeometryDoubt | None:
        return self.frames[0].geometry_doubt

    def labelled(self, label: str) -> "Series":
        """The same slices with no text from any path, which may name the patient."""
        return replace(self, name=label, frames=tuple(replace(f, name="") for f in self.frames))

    def read(self, index: int) -> Slice:
        """One slice. If it can't be decoded it is blank, and `ruled_out` says why."""
        frame = self.frames[index]
        if self.decoded:
            return self.decoded
        try:
            return workers.call(decode, frame)
        except Unreadable as error:
            is_hounsfield = frame.format == "dicom" or bool(
                frame.levels and frame.levels.is_hounsfield
            )
            pixels = np.full(frame.shape, np.int16(AIR_HU) if is_hounsfield else np.uint8(0))
            return Slice(
                pixels,
                frame.name,
                is_hounsfield,
                frame.spacing_mm,
                frame.position_mm,
                ruled_out=error.skipped(THE_FILE).reason,
            )

    def slices(self) -> Generator[Slice]:
        """Every slice as `read` gives it, decoded a few ahead. Close it to stop."""
        rows, columns = self.frames[0].shape
        ahead = min(READ_AHEAD_SLICES, READ_AHEAD_PIXELS // (rows * columns))
        return workers.map_ahead(self.read, range(len(self)), ahead)

    def header(self, index: int) -> "Dataset | None":
        """The source's DICOM header, for output to PACS only: it identifies the patient."""
        frame = self.frames[index]
        if frame.format != "dicom":
            return None
        from covfuse.scans.formats.dicom.file import read_header  # pydicom is slow to import

        return read_header(frame.path)
