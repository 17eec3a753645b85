"""How alike neighbouring slices look, which tells one scan from a pile of different patients."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

THUMBNAIL_PX = 32


@dataclass(frozen=True, eq=False)
class Likeness:
    """Differences are 1 - the correlation of thumbnails. Blank slices are passed over."""

    steps: np.ndarray
    """From each slice to the next."""
    arrivals: np.ndarray
    """The index of the slice at which each step ends."""
    at_random: float
    """Between any two of the slices."""

    @classmethod
    def of(cls, thumbnails: Sequence[np.ndarray | None]) -> "Likeness":
        seen = {index: each for index, each in enumerate(thumbnails) if each is not None}
        rows = np.array(list(seen.values())).reshape(-1, THUMBNAIL_PX**2)
        mean = rows.sum(axis=0) / max(len(rows), 1)
        steps = 1 - np.sum(rows[1:] * rows[:-1], axis=1)
        return cls(steps, np.array(list(seen), int)[1:], 1 - float(mean @ mean))


def thumbnail(pixels: np.ndarray) -> np.ndarray | None:
    """Flat, with zero mean and unit length. None if the slice is blank."""
    size = THUMBNAIL_PX, THUMBNAIL_PX
    grey = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).ravel().astype(np.float32)
    grey -= grey.mean()
    length = np.linalg.norm(grey)
    return grey / length if length else None
