"""Images that are not axial chest CT: the few real ones, and made-up ones to add to them."""

from pathlib import Path

import cv2
import numpy as np

from covfuse.model.preprocess.geometry import resize
from covfuse.model.preprocess.grey import stretch
from train.data.augment.exports import Rng, smooth_noise
from train.data.augment.frames import screenshot
from train.recipes.evidence.preprocessing import PREPROCESSING


def source_of(path: Path) -> str:
    """Files that are not chest CT name their source before the first underscore."""
    return path.stem.partition("_")[0]


def reformat(stack: np.ndarray, rng: Rng) -> np.ndarray:
    """A coronal or sagittal view, or the sum of many, which looks like an X-ray."""
    planes = stack.swapaxes(0, 1 if rng.random() < 0.7 else 2)
    if planes.shape[1] != len(stack):
        planes = planes.swapaxes(1, 2)
    middle = round(len(planes) * rng.uniform(0.3, 0.72))
    depth = 1 if rng.random() < 0.75 else len(planes) // 4
    view = planes[middle - depth : middle + depth].mean(0)[:: rng.choice([-1, 1])]
    margin = round(view.shape[1] * rng.uniform(0.01, 0.18))
    view = np.ascontiguousarray(view[:, margin:-margin])
    shape = (round(view.shape[1] * rng.uniform(0.7, 1.15)), view.shape[1])
    return stretch(resize(view, shape), PREPROCESSING)


def doodle(rng: Rng) -> np.ndarray:
    """Clouds, shapes and text: the stuff of photos, charts and documents."""
    shape = (int(rng.integers(140, 256)), int(rng.integers(140, 256)))
    clouds = [smooth_noise(shape, cell, rng) * rng.random() ** 3 for cell in (2, 9, 60)]
    image = stretch(np.sum(clouds, axis=0), PREPROCESSING)
    image = image * rng.choice([0, 0.3, 1]) + rng.uniform(0, 0.7)
    for _ in range(rng.integers(0, 14)):
        first, second = (tuple(map(int, rng.integers(5, 200, 2))) for _ in range(2))
        grey, width = (float(rng.random()),), int(rng.choice([-1, -1, 1, 3]))
        if rng.random() < 0.6:
            cv2.ellipse(image, (first, second, float(rng.uniform(0, 180))), grey, width)
        else:
            cv2.rectangle(image, first, second, grey, width)
    return screenshot([stretch(image, PREPROCESSING)], rng)[0]
