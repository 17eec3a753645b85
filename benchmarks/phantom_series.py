"""A synthetic series of any length, for the benchmarks of the server."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from covfuse.scans.phantom import HIGHEST_MM, LOWEST_MM, phantom_volume
from covfuse.ui.scan.examples import nifti_bytes

DRAWN_SLICES = 24


def write_series(path: Path, slices: int) -> Path:
    """512 px a side. Slices repeat, since drawing one takes longer than scoring it."""
    drawn = phantom_volume(diseased=True, slices=min(slices, DRAWN_SLICES), size=512)
    scans = [
        replace(drawn[index * len(drawn) // slices].scan, position_mm=float(position))
        for index, position in enumerate(np.linspace(HIGHEST_MM, LOWEST_MM, slices))
    ]
    path.write_bytes(nifti_bytes(scans))
    return path
