"""What headers say about one slice, before any pixel is decoded. Using it needs no parser."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum
from pathlib import Path
from typing import Literal

import numpy as np

from covfuse.scans.formats.grey_levels import Levels

Format = Literal["dicom", "volume", "picture"]

MAX_PIXEL_ASPECT = 3
MAX_TILT_DEGREES = 31
SEND_AXIAL = "Send the axial CT series."
PLAUSIBLE_PIXEL_MM = (0.1, 20)


class GeometryDoubt(Enum):
    """Why no side, direction or volume is named. The value is the warning."""

    UNSTATED = "The file doesn't say how the patient lies, so no side or direction is named."
    CONTRADICTORY = (
        "The header contradicts itself about the orientation, so no side or direction is named."
    )
    MADE_UP = (
        "The header's geometry is a program's default or impossible, so the spacing and "
        "orientation are unknown. No side, direction or volume is named."
    )
    AGAINST_ANATOMY = (
        "The anatomy does not lie as the header says, so the orientation is in doubt. "
        "No side or direction is named."
    )


@dataclass(frozen=True)
class Frame:
    """A stored slice, as DICOM uses the word: its place in a file, and in the patient."""

    path: Path = field(repr=False)
    name: str
    """The file as the user knows it: its path inside the upload."""
    format: Format
    shape: tuple[int, int]
    """Rows and columns, once upright."""
    number: int | None = None
    """Which of the file's slices, from 0. None where the file holds only one."""
    spacing_mm: tuple[float, float] | None = None
    position_mm: float | None = None
    """Along the body axis, rising towards the head."""
    order: int | None = None
    """The instance number, or the number in a picture's name."""
    is_oriented: bool = False
    """Whether the patient's right is known to be on the left of the image."""
    geometry_doubt: GeometryDoubt | None = None
    ruled_out: str | None = None
    """Why it is no axial CT slice, as the rest of a sentence that starts with the name."""
    levels: Levels | None = field(default=None, repr=False)
    """Set where the whole series shares one guess."""

    def doubted(self, doubt: GeometryDoubt) -> "Frame":
        """Without what can't be believed."""
        frame = replace(self, is_oriented=False, geometry_doubt=doubt)
        if doubt is GeometryDoubt.MADE_UP:
            return replace(frame, spacing_mm=None, position_mm=None)
        return frame


@dataclass(frozen=True, repr=False)
class Patient:
    """As a DICOM header gives them. Any of these may be empty."""

    id: str
    name: str
    birth_date: str


class Likelihood(IntEnum):
    """Of being the chest series, the likeliest first. These tags are often wrong."""

    CHEST = 0
    UNKNOWN = 1
    OTHER_BODY_PART = 2
    SCREEN_CAPTURE = 3


@dataclass(frozen=True)
class DicomFrame:
    """A frame, and what is needed to find its series. This never leaves the reader."""

    frame: Frame
    patient: Patient
    study_uid: str
    series_uid: str
    series_number: int | None
    acquisition: int | None
    cosines: tuple[float, ...]
    """Of the rows' and the columns' directions."""
    corner_mm: tuple[float, ...] | None
    reconstruction: tuple[object, ...]
    """Tells series apart where their UIDs don't."""
    likelihood: Likelihood
    pixel_bytes: tuple[int, int]
    """Where the file's pixels start, and how many bytes follow."""


def is_made_up(spacing_mm: Sequence[float], origin_mm: Sequence[float]) -> bool:
    """Whether it is what imaging libraries write when told nothing, or what no scanner gives.

    `spacing_mm` is between rows, between columns and, if there are several, between slices.
    """
    is_default = np.allclose(spacing_mm, 1, 0, 1e-6) and not any(origin_mm[:2])
    finest, coarsest = PLAUSIBLE_PIXEL_MM
    return is_default or not finest <= min(spacing_mm[:2]) <= coarsest


def wrong_plane(normal: np.ndarray, spacing_mm: tuple[float, float] | None = None) -> str | None:
    """Why a slice is not axial, from its unit normal: across, front to back, along the body."""
    across, front_to_back, along = np.abs(normal)
    upright = math.cos(math.radians(MAX_TILT_DEGREES))
    if along < upright:
        view = "a sagittal" if across >= upright else "an oblique"
        view = "a coronal" if front_to_back >= upright else view
        return f"is {view} view, not an axial slice."
    if spacing_mm and max(spacing_mm) > MAX_PIXEL_ASPECT * min(spacing_mm):
        return "was scanned in another plane, so its axial slices are too coarse."
    return None
