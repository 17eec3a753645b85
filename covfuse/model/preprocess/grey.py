"""Grey levels that mean the same whatever window a slice was saved in."""

import cv2
import numpy as np

from covfuse.scans.slice import Slice

AIR_HU, DENSE_TISSUE_HU = -1024, 250
LOWEST_LEVEL = -0.15


def grey_levels(image: Slice) -> np.ndarray:
    """The pixels, without the bone, metal and padding that would swamp the range of a CT."""
    if image.is_hounsfield:
        return np.clip(image.pixels, AIR_HU, DENSE_TISSUE_HU)
    return image.pixels


def stretch(image: np.ndarray) -> np.ndarray:
    """Bring nearly all of the image into [0, 1]. For use before the lungs are known."""
    low, high = np.percentile(image[::2, ::2], (2, 98))
    return np.clip((image - low) / max(high - low, 1e-6), 0, 1).astype(np.float32)


def anchors(
    image: np.ndarray, lung: np.ndarray, shown: np.ndarray | bool = True
) -> tuple[float, float]:
    """The grey of the darkest lung, and of the tissue around the lungs."""
    smooth = cv2.blur(image, (3, 3))
    inside = (lung > 0.5).astype(np.uint8)
    near, far = (cv2.dilate(inside, np.ones((size, size), np.uint8)) for size in (5, 17))
    ring, air = smooth[(far > near) & shown], smooth[(inside > 0) & shown]
    darkest = float(np.percentile(air, 3)) if air.size else float(smooth.min())
    tissue = float(np.median(ring)) if ring.size else float(smooth.max())
    return darkest, max(tissue, darkest + 1e-3)


def anchored_lungs(
    image: np.ndarray, lung: np.ndarray, shown: np.ndarray | bool = True
) -> np.ndarray:
    """0 for the darkest lung and 1 for tissue, and plain tissue away from the lungs.

    Bone, the chest wall and the framing tell hospitals apart, not diseases, so they are erased.
    """
    darkest, tissue = anchors(image, lung, shown)
    levels = np.clip((image - darkest) / (tissue - darkest), LOWEST_LEVEL, 1.0)
    near = cv2.blur(cv2.dilate((lung > 0.3).astype(np.float32), np.ones((13, 13))), (5, 5))
    return (1 + (levels - 1) * near * shown).astype(np.float32)
