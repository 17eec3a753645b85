"""Ways of saving a slice that leave its grey levels no longer showing the lung."""

import cv2
import numpy as np

from covfuse.model.bundle.schema import Preprocessing
from covfuse.model.prediction import Refusal
from covfuse.model.preprocess.geometry import Box
from covfuse.model.preprocess.grey import anchors
from covfuse.model.preprocess.lungs import LungView

NEEDED_HU = (-880, -200)
"""From aerated lung to dense ground glass."""
PLATEAU_SHARE = 0.05
"""So many pixels at the very end of the range were put there by clipping."""
MAX_CLIPPED_SHARE = 0.5
"""Of the aerated lung, at the window's floor."""
FLATTEST_HISTOGRAM = 0.05
"""The largest gap between the greys' distribution and an even one. CT's is over 0.1."""


def has_clipped_units(hounsfield: np.ndarray) -> bool:
    sample = hounsfield[::4, ::4]
    low, high = sample.min(), sample.max()
    floor, ceiling = NEEDED_HU
    if high < floor or low == high:  # air alone
        return False
    ends = [low] * bool(floor < low < 0) + [high] * bool(high < ceiling)
    return any(np.mean(sample == end) > PLATEAU_SHARE for end in ends)


def fault_in_greys(
    image: np.ndarray, is_hounsfield: bool, view: LungView, settings: Preprocessing
) -> Refusal | None:
    """For an image in which lungs were found."""
    darkest, tissue = anchors(view.image, view.lung, settings)
    whole = _coarse(image, Box.of(image))
    is_on_black = np.mean(whole == whole.min()) > 0.5
    if tissue - darkest < 0.01 or (is_on_black and looks_masked(image)):
        return Refusal.MASKED
    if is_hounsfield:
        return None
    core = cv2.erode((view.lung > 0.5).astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    content = _coarse(image, view.frame)
    if _is_black_clipped(view, core, darkest, tissue) or _is_white_clipped(view, core, content):
        return Refusal.CLIPPED_WINDOW
    if _is_equalised(content) or _is_equalised(whole):
        return Refusal.EQUALISED
    return None


def looks_masked(image: np.ndarray) -> bool:
    """Whether it is two shapes side by side on a plain ground, and nothing else."""
    coarse = _coarse(image, Box.of(image)).astype(np.float32)
    is_shape = np.abs(coarse - np.median(coarse)) > 0.02 * np.ptp(coarse)
    if not 0.03 < is_shape.mean() < 0.45:
        return False
    _, _, stats, centres = cv2.connectedComponentsWithStats(is_shape.astype(np.uint8))
    large = np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] > 0.15 * is_shape.sum()) + 1
    if len(large) != 2 or stats[large, cv2.CC_STAT_AREA].sum() < 0.95 * is_shape.sum():
        return False
    across, down = np.abs(centres[large[0]] - centres[large[1]])
    return bool(across > 2 * down)


def _coarse(image: np.ndarray, box: Box) -> np.ndarray:
    step = max(box.width, box.height) // 128 + 1
    return image[box.top : box.bottom : step, box.left : box.right : step]


def _is_black_clipped(view: LungView, core: np.ndarray, darkest: float, tissue: float) -> bool:
    """Whether most of the aerated lung is one flat black, as in a mediastinal window."""
    if darkest > 0.1 * tissue:  # a flat grey is the scanner's own floor, not the window's
        return False
    levels = (view.image[core] - darkest) / (tissue - darkest)
    # Dense lesions survive any window, so they are not counted.
    return bool((levels <= 0.006).sum() > MAX_CLIPPED_SHARE * (levels < 0.3).sum())


def _is_white_clipped(view: LungView, core: np.ndarray, content: np.ndarray) -> bool:
    """Whether white begins so near the lung's own density that ground glass would be white too.

    The body is then flat white, and even the darkest lung is bright. Unlike a lung that is hazy
    with disease, it is also grainy, since so narrow a window magnifies the noise.
    """
    black, white = np.percentile(content, (2, 98))
    if not core.any() or np.mean(content >= white - 0.02 * (white - black)) < 0.18:
        return False
    levels = (view.image - black) / max(white - black, 1e-6)
    darkest = np.percentile(levels[core], 10)
    grain = np.median(np.abs(levels - cv2.blur(levels, (3, 3)))[core])
    return bool(darkest > 0.2 and grain > 0.072 * (1 - darkest))


def _is_equalised(pixels: np.ndarray) -> bool:
    levels, counts = np.unique(pixels, return_counts=True)
    if len(levels) < 16:
        return False
    # Equalising leaves out the darkest level, which may be a whole background.
    reached = np.cumsum(counts[1:]) / counts[1:].sum()
    even = (levels[1:].astype(float) - levels[0]) / (float(levels[-1]) - levels[0])
    return bool(np.abs(reached - even).max() < FLATTEST_HISTOGRAM)
