"""Turns a slice into the 8-bit grey that a screen or a report shows."""

from dataclasses import dataclass

import numpy as np

from covfuse.scans.slice import Slice


@dataclass(frozen=True)
class Window:
    level: float
    width: float


LUNG_WINDOW = Window(level=-600, width=1500)
MEDIASTINUM_WINDOW = Window(level=40, width=400)


def default_window(scan: Slice) -> Window:
    """The lung window for Hounsfield units, 8-bit grey as it is, else the range in use."""
    if scan.is_hounsfield:
        return LUNG_WINDOW
    if scan.pixels.dtype == np.uint8:
        return Window(level=127.5, width=255)
    low, high = float(scan.pixels.min()), float(scan.pixels.max())
    return Window(level=(low + high) / 2, width=max(high - low, 1))


def display_grey(scan: Slice, window: Window | None = None) -> np.ndarray:
    """uint8 at the slice's own size, by default in its default window."""
    window = window or default_window(scan)
    grey = (scan.pixels.astype(np.float32) - window.level) * (255 / window.width) + 127.5
    return grey.clip(0, 255).round().astype(np.uint8)
