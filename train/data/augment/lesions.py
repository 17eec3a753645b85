"""Painted and pasted opacities, so that lesions are seen on every scanner's lungs.

Images are in anchored grey: 0 for the darkest lung and 1 for tissue.
"""

import cv2
import numpy as np

from train.data.augment.exports import Rng, smooth_noise


def paint_opacities(
    image: np.ndarray, lung: np.ndarray, rng: Rng, max_share: float, min_share: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Ground glass to consolidation, mostly at the lung's rim. Returns the image and its mask."""
    inside = lung > 0.5
    if inside.sum() < 50:
        return image, np.zeros_like(lung)
    size = float(np.sqrt(inside.sum()))
    depth = cv2.distanceTransform(inside.astype(np.uint8), cv2.DIST_L2, 3) / size
    field = sum(
        smooth_noise(image.shape, size * cell * rng.uniform(0.7, 1.4), rng) * weight
        for cell, weight in ((0.25, 1.0), (0.09, 0.4), (0.035, 0.2))
    )
    field = field - np.minimum(depth, 0.12) * rng.uniform(0, 14)
    share = np.exp(rng.uniform(np.log(min_share or max_share / 20), np.log(max_share)))
    edge = np.quantile(field[inside], 1 - share)
    mask = np.clip((field - edge) / rng.uniform(0.15, 0.7) + 0.35, 0, 1) * lung
    density = rng.uniform(0.08, 0.45) if rng.random() < 0.65 else rng.uniform(0.5, 1.05)
    mottle = 1 + smooth_noise(image.shape, size * 0.07, rng) * rng.uniform(0.05, 0.3)
    grain = smooth_noise(image.shape, rng.uniform(1.5, 4), rng) * rng.uniform(0.01, 0.07)
    opacity = np.clip(mask * (density * mottle + grain), 0, 1)
    painted = image + opacity * np.maximum(1 - image, 0)
    return painted.astype(np.float32), (mask > 0.4).astype(np.float32)


def paste_opacities(
    image: np.ndarray, lung: np.ndarray, donor: np.ndarray, donor_lesion: np.ndarray, rng: Rng
) -> tuple[np.ndarray, np.ndarray]:
    """Another patient's lesions, where they fall in this lung. Both images are anchored crops."""
    blend = cv2.GaussianBlur(donor_lesion, (0, 0), rng.uniform(1.2, 3)) * lung
    opacity = blend * donor.clip(0, 1)
    pasted = image + opacity * np.maximum(1 - image, 0)
    return pasted.astype(np.float32), (donor_lesion * lung > 0.5).astype(np.float32)


def fade_opacities(image: np.ndarray, lung: np.ndarray, lesion: np.ndarray, rng: Rng) -> np.ndarray:
    """The same lesions at an earlier, fainter stage. Vessels keep their brightness."""
    clear = image[(lung > 0.9) & (lesion < 0.1)]
    if len(clear) < 200:
        return image
    haze = cv2.GaussianBlur(cv2.medianBlur(image, 5), (0, 0), 1) - np.median(clear)
    where = cv2.GaussianBlur(cv2.dilate(lesion, np.ones((5, 5))), (0, 0), 1.5) * lung
    return (image - haze.clip(min=0) * where * rng.uniform(0.2, 0.7)).astype(np.float32)
