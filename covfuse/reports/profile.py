"""Where each slice stands in a plot along the body axis, on the page and in the PDF."""

from dataclasses import dataclass

import numpy as np

from covfuse.model.series_cover import depths, gaps
from covfuse.scans.series import Series


@dataclass(frozen=True)
class Axis:
    places: list[float]
    """From 0 at the first slice to 1 at the last, in true proportion."""
    gaps_after: list[int]
    """No curve is drawn from these slices to the next: some are missing between them."""
    is_head_first: bool
    """False where nothing believable says which end is the head."""

    @classmethod
    def of(cls, series: Series) -> "Axis":
        along = depths(series)
        return cls(
            (along / (along[-1] or 1)).tolist(),
            np.flatnonzero(gaps(along)).tolist(),
            series.frames[0].is_oriented and series.positions_mm is not None,
        )
