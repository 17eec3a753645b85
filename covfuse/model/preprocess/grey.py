"""Grey levels that mean the same whatever window a slice was saved in."""

import cv2
import numpy as np

from covfuse.model.bundle.schema import Preprocessing
from covfuse.model.preprocess.geometry import resize
from covfuse.scans.slice import Slice

MAX_SIDE_PX = 1536
"""Larger images are shrunk first: they hold no more detail than the scanner gave."""


def square_pixels(scan: Slice, settings: Preprocessing) -> np.ndarray:
    """The slice undistorted, without the bone, metal and padding that would swamp its range."""
    grey = np.clip(scan.pixels, *settings.range_hu) if scan.is_hounsfield else scan.pixels
    spacing = np.array(scan.spacing_mm or (1.0, 1.0))
    sides = grey.shape * spacing / spacing.min()
    rows, columns = np.ceil(sides * min(1, MAX_SIDE_PX / sides.max()) - 0.5).clip(min=1).astype(int)
    return grey if (rows, columns) == grey.shape else resize(grey, (rows, columns))


def stretch(image: np.ndarray, settings: Preprocessing) -> np.ndarray:
    """Bring nearly all of the image into [0, 1]. For use before the lungs are known."""
    low, high = np.percentile(image[::2, ::2], settings.stretch_percentiles)
    return np.clip((image - low) / max(high - low, 1e-6), 0, 1).astype(np.float32)


def anchors(
    image: np.ndarray,
    lung: np.ndarray,
    settings: Preprocessing,
    shown: np.ndarray | bool = True,
    aerated: float | None = None,
) -> tuple[float, float]:
    """The grey of the darkest lung, and of the tissue around the lungs.

    `aerated` is the lightest grey that the darkest healthy lung has, where the scale is known.
    Without it, a lung that is hazy throughout is measured against its own haze.
    """
    smooth = cv2.blur(image, (3, 3))
    inside = (lung > 0.5).astype(np.uint8)
    near, far = (cv2.dilate(inside, np.ones((px, px), np.uint8)) for px in settings.tissue_ring_px)
    ring, air = smooth[(far > near) & shown], smooth[(inside > 0) & shown]
    darkest = float(np.percentile(air, settings.darkest_percentile) if air.size else smooth.min())
    darkest = darkest if aerated is None else min(darkest, aerated)
    tissue = float(np.median(ring)) if ring.size else float(smooth.max())
    return darkest, max(tissue, darkest + 1e-3)


def anchored(
    image: np.ndarray,
    lung: np.ndarray,
    settings: Preprocessing,
    shown: np.ndarray | bool = True,
    aerated: float | None = None,
) -> np.ndarray:
    """0 for the darkest lung and 1 for tissue, which also fills what is not `shown`."""
    darkest, tissue = anchors(image, lung, settings, shown, aerated)
    return (1 + (image - tissue) / (tissue - darkest) * shown).astype(np.float32)


def lungs_alone(levels: np.ndarray, lung: np.ndarray, settings: Preprocessing) -> np.ndarray:
    """Anchored levels with plain tissue away from the lungs.

    Bone, the chest wall and the framing tell hospitals apart, not diseases, so they are erased.
    """
    reach = np.ones((2 * settings.kept_margin_px + 1,) * 2)
    near = cv2.blur(cv2.dilate((lung > 0.3).astype(np.float32), reach), (5, 5))
    return (1 + (np.clip(levels, settings.lowest_level, 1) - 1) * near).astype(np.float32)
