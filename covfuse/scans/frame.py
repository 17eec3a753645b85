"""What headers say about one slice, before any pixel is decoded."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from covfuse.scans.formats.grey_levels import Levels

Format = Literal["dicom", "nifti", "picture"]

MAX_PIXEL_ASPECT = 3
MAX_TILT_DEGREES = 31
SEND_AXIAL = "Send the axial CT series."


@dataclass(frozen=True)
class Frame:
    """Where one slice is stored and where it lies in the patient."""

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
    ruled_out: str | None = None
    """Why it is no axial CT slice, as the rest of a sentence that starts with the name."""
    levels: Levels | None = field(default=None, repr=False)
    """Set where the whole series shares one guess."""


def wrong_plane(normal: np.ndarray, spacing_mm: tuple[float, float] | None = None) -> str | None:
    """Why a slice is not axial, from its unit normal: across, front to back, along the body."""
    across, front_to_back, along = np.abs(normal)
    upright = math.cos(math.radians(MAX_TILT_DEGREES))
    if along < upright:
        view = "a sagittal" if across >= upright else "an oblique"
        view = "a coronal" if front_to_back >= upright else view
        return f"is {view} view, not an axial slice. {SEND_AXIAL}"
    if spacing_mm and max(spacing_mm) > MAX_PIXEL_ASPECT * min(spacing_mm):
        return f"was scanned in another plane, so its axial slices are too coarse. {SEND_AXIAL}"
    return None
