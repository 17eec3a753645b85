"""One greyscale image, whatever file it came from."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Slice:
    """An image as a radiologist hangs it: front at the top, the patient's right on the left."""

    pixels: np.ndarray
    """(rows, columns), brighter is denser: int16 Hounsfield units, or uint8 or uint16 grey."""
    name: str
    is_hounsfield: bool = False
    spacing_mm: tuple[float, float] | None = None
    """Between rows, and between columns."""
    position_mm: float | None = None
    """Along the body axis, rising towards the head."""
    coloured_share: float = 0.0
    """The share of the source picture's pixels that had a clear hue."""
    ruled_out: str | None = None
    """Why the slice must not be scored whatever its pixels show, such as a scout's header.

    It names no file, since it ends up in reports.
    """
