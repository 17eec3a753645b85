"""Painted anatomy that looks like an opacity and is none. Images are anchored lung crops."""

import cv2
import numpy as np

from train.data.augment.exports import Rng, smooth_noise


def paint_expiration(image: np.ndarray, lung: np.ndarray, rng: Rng) -> np.ndarray:
    """The even haze that gathers towards the back of lungs that hold little air."""
    rows = np.flatnonzero((lung > 0.5).any(1))
    if len(rows) < 2:
        return image
    depth = np.interp(np.arange(len(image)), rows[[0, -1]], (0, 1))[:, None]
    haze = depth ** rng.uniform(1, 4) * rng.uniform(0.03, 0.17) * lung
    return (image + haze * np.maximum(1 - image, 0)).astype(np.float32)


def paint_dome(image: np.ndarray, lung: np.ndarray, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """The diaphragm rising into the slice, with the hazy rim that a thick slice gives it.

    Returns the image and what is left of the lung.
    """
    middle = np.zeros(lung.shape, bool)
    middle[lung.shape[0] // 5 : -lung.shape[0] // 3, lung.shape[1] // 5 : -lung.shape[1] // 5] = 1
    dome = _blob(middle & (lung > 0.5), rng.uniform(20, 55), rng, lobes=0.04)
    dome = cv2.GaussianBlur(dome, (0, 0), rng.uniform(1, 5))
    painted = image + dome * np.maximum(1 - image, 0)
    left = lung * np.clip((rng.uniform(0.5, 0.9) - dome) * 5 + 0.5, 0, 1)
    return painted.astype(np.float32), left.astype(np.float32)


def paint_mass(
    image: np.ndarray, lung: np.ndarray, rng: Rng, largest_px: float = 22
) -> tuple[np.ndarray, np.ndarray]:
    """One solid, lobed nodule or mass: an opacity that is not COVID. Returns its mask too."""
    radius = float(np.exp(rng.uniform(np.log(3), np.log(largest_px))))
    mask = _blob(lung > 0.5, radius, rng, spicules=rng.uniform(0, 1.2)) * lung
    painted = image + mask * rng.uniform(0.9, 1) * np.maximum(1 - image, 0)
    return painted.astype(np.float32), (mask > 0.5).astype(np.float32)


def _blob(
    where: np.ndarray, radius: float, rng: Rng, lobes: float = 0.2, spicules: float = 0
) -> np.ndarray:
    """A soft-edged, uneven disc with its centre somewhere in `where`; nothing if that is empty."""
    places = np.argwhere(where)
    if not len(places):
        return np.zeros(where.shape, np.float32)
    row, column = places[rng.integers(len(places))]
    down, across = np.indices((where.shape[0], where.shape[1]), np.float32, sparse=True)
    stretch = rng.uniform(0.8, 1.25)
    distance = np.hypot((down - row) * stretch, (across - column) / stretch)
    outline = radius * (1 + smooth_noise(where.shape, radius, rng) * rng.uniform(0.25, 1) * lobes)
    outline += smooth_noise(where.shape, 3, rng) * spicules
    return np.clip((outline - distance) / rng.uniform(1, 3) + 0.5, 0, 1).astype(np.float32)
