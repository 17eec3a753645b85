"""The evidence that neighbouring slices bear out.

A lesion is a volume, so the next slice repeats it. Partial volume at an apex, a dome or a recess
is on one slice only, or lies where a neighbour has no lung.
"""

from collections.abc import Sequence

import numpy as np

from covfuse.model.prediction import Prediction
from covfuse.model.preprocess.geometry import warp
from covfuse.model.series_cover import Cover

GRID_SHAPE = (160, 160)
"""Over the whole slice: cells of 2 to 3 mm."""
NEIGHBOUR_MM = 5.5
"""Neighbours are taken this far away, so that thin slices are compared as thick ones are."""
STRONG_EVIDENCE = 0.5


def confirmed_px(slices: Sequence[Prediction], cover: Cover) -> np.ndarray:
    """For each slice, the area of the evidence that a neighbour repeats, where both have lung."""
    lungs, strong = np.zeros((2, len(slices) + 1, *GRID_SHAPE), bool)  # the last is for no slice
    for index in np.flatnonzero(cover.votes).tolist():
        if heat := slices[index].heat:
            lungs[index] = heat.lung_mask(GRID_SHAPE)
            grid = np.mean(list(heat.grids.values()), axis=0)
            if grid.max() > STRONG_EVIDENCE:
                strong[index] = warp(grid, heat.crop_to_input, GRID_SHAPE) > STRONG_EVIDENCE
    cells = [
        np.count_nonzero(
            strong[at] & (strong[up] | strong[down]) & lungs[at] & lungs[up] & lungs[down]
        )
        for at, (up, down) in enumerate(_neighbours(cover.depth_mm))
    ]
    return np.array(cells) * np.prod(slices[0].shape) / np.prod(GRID_SHAPE)


def confirmed_other(slices: Sequence[Prediction], cover: Cover) -> np.ndarray:
    """For each slice, whether it and both its neighbours have an opacity of another kind."""
    found = np.append(cover.votes & [each.has_other_opacity for each in slices], False)
    return found[:-1] & found[_neighbours(cover.depth_mm)].all(axis=1)


def _neighbours(depth_mm: np.ndarray) -> np.ndarray:
    """For each slice, the index of its neighbour above and below. -1 where there is none."""
    own = np.arange(len(depth_mm))
    above, below = (
        np.interp(depth_mm + step, depth_mm, own).round().astype(int)
        for step in (-NEIGHBOUR_MM, NEIGHBOUR_MM)
    )
    above, below = np.minimum(above, own - 1), np.maximum(below, own + 1)
    return np.column_stack([above, np.where(below < len(own), below, -1)])
