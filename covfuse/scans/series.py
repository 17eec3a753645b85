"""Slices of one scan in anatomical order. Pixels stay on disk until they are asked for."""

from collections.abc import Generator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from covfuse.scans import workers
from covfuse.scans.discovery.scratch import Scratch
from covfuse.scans.entry import Unreadable
from covfuse.scans.formats.decode import decode
from covfuse.scans.formats.grey_levels import AIR_HU
from covfuse.scans.frame import Frame
from covfuse.scans.privacy import Mask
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
    """What the reader had to assume, in sentences for the user."""
    scratch: Scratch | None = field(default=None, repr=False)
    """Keeps the unpacked files for as long as the series is in use."""
    decoded: Slice | None = field(default=None, repr=False)
    """The slice of an upload that holds no other: it was decoded to check it."""
    mask: Mask = field(default_factory=Mask, repr=False)
    """Hides the upload's patients in a file name."""

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def positions_mm(self) -> tuple[float, ...] | None:
        """Falling from the head down. None where the files don't say, as with pictures."""
        positions = tuple(f.position_mm for f in self.frames if f.position_mm is not None)
        return positions if len(positions) == len(self) else None

    def masked(self) -> "Series":
        """The same slices, under names that don't give the patient away."""
        frames = tuple(replace(frame, name=self.mask(frame.name)) for frame in self.frames)
        return replace(self, name=self.mask(self.name), frames=frames, mask=Mask())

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
                ruled_out=error.skipped(frame.name).reason,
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
