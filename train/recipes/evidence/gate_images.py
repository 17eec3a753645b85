"""Made-up images that are not axial chest CT, to add to the few real ones."""

from itertools import groupby

import cv2
import numpy as np

from covfuse.model.preprocess.geometry import resize
from covfuse.model.preprocess.grey import stretch
from train.data.augment.exports import Rng, screenshot, smooth_noise
from train.data.sample import Sample
from train.recipes.evidence.views import read_small

MIN_STACK_SLICES = 30


def read_stacks(samples: list[Sample]) -> list[np.ndarray]:
    """The volumes among the samples: many whole slices of one patient, listed in order."""
    stacks = []
    for _, group in groupby((s for s in samples if s.lung_mask), lambda s: (s.source, s.patient)):
        slices = [read_small(sample.path) for sample in group]
        if len(slices) >= MIN_STACK_SLICES and len({each.shape for each in slices}) == 1:
            stacks.append(np.stack(slices))
    return stacks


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
    return stretch(resize(view, (round(view.shape[1] * rng.uniform(0.7, 1.15)), view.shape[1])))


def doodle(rng: Rng) -> np.ndarray:
    """Clouds, shapes and text: the stuff of photos, charts and documents."""
    shape = (int(rng.integers(140, 256)), int(rng.integers(140, 256)))
    clouds = [smooth_noise(shape, cell, rng) * rng.random() ** 3 for cell in (2, 9, 60)]
    image = stretch(np.sum(clouds, axis=0))
    image = image * rng.choice([0, 0.3, 1]) + rng.uniform(0, 0.7)
    for _ in range(rng.integers(0, 14)):
        first, second = (tuple(map(int, rng.integers(5, 200, 2))) for _ in range(2))
        grey, width = (float(rng.random()),), int(rng.choice([-1, -1, 1, 3]))
        if rng.random() < 0.6:
            cv2.ellipse(image, (first, second, float(rng.uniform(0, 180))), grey, width)
        else:
            cv2.rectangle(image, first, second, grey, width)
    return screenshot([stretch(image)], rng)[0]
