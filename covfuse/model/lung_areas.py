"""How large each lung is on a slice, and how much of it is opaque."""

import numpy as np

from covfuse.model.network.backbones import AMPLE_LUNG_SHARE
from covfuse.model.prediction import VISIBLE_EVIDENCE, LungArea
from covfuse.model.preprocess.crop import Crop
from covfuse.model.preprocess.geometry import resize


def lung_areas(crop: Crop, opacity: np.ndarray | None, input_px: int) -> tuple[LungArea, LungArea]:
    """The lungs on the image's left and right. `opacity` is a probability over the crop."""
    lung = crop.lung > 0.5
    px_each = input_px * float(abs(np.linalg.det(crop.to_input[:, :2]))) / lung.size
    heights = lung.sum(0)
    opaque = None if opacity is None else (lung & (resize(opacity, lung.shape) > 0.5)).sum(0)
    middle = _midline(heights, crop.frame_middle)

    def area(side: slice) -> LungArea:
        affected = None if opaque is None else float(opaque[side].sum() * px_each)
        return LungArea(float(heights[side].sum() * px_each), affected)

    return area(slice(middle)), area(slice(middle, None))


def other_opacity_share(crop: Crop, opacity: np.ndarray, typical: np.ndarray) -> float:
    """Effusion, and what is opaque but hardly typical of COVID, against the lungs' area.

    A sliver of lung is counted as a larger one, or a speck in it would weigh like a tumour.
    """
    lung = resize(crop.lung, opacity.shape) > 0.5
    is_other = lung & (opacity > 0.5) & (typical < VISIBLE_EVIDENCE * opacity)
    effusion = crop.effusion_share / abs(np.linalg.det(crop.to_input[:, :2]))
    return float((is_other.mean() + effusion) / max(lung.mean(), AMPLE_LUNG_SHARE))


def _midline(heights: np.ndarray, frame_middle: float) -> int:
    """The column between the lungs. A lone lung belongs whole to its side of the frame."""
    columns = np.flatnonzero(heights)
    first, end = int(columns[0]), int(columns[-1]) + 1
    # How far each column dips below the tallest on both its sides.
    walls = np.minimum(np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1])
    dips = (walls - heights) * (heights < 0.5 * walls)
    if dips.any():
        return int(dips.argmax())
    return end if (first + end) / 2 < frame_middle * len(heights) else first
