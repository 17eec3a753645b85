"""The paper's data: whole images, split at random whatever their patient."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from covfuse.errors import InputError
from covfuse.model.bundle.schema import Preprocessing
from covfuse.model.preprocess.crop import whole_image
from covfuse.model.preprocess.grey import square_pixels
from covfuse.scans.read import read_slice
from train.data.sample import Sample
from train.data.split import Split

TEST_SHARE = 0.25
VALIDATION_SHARE = 0.1
"""Of what the test part leaves. The paper has none: it watches its test slices."""
MIN_SLICES_A_CLASS = 20
"""Leaves more training slices than the head has inputs."""


@dataclass(frozen=True, eq=False)
class Images:
    pixels: np.ndarray
    """(N, 1, rows, columns) in [0, 1]."""
    labels: np.ndarray

    @classmethod
    def read(cls, samples: Sequence[Sample], side_px: int) -> "Images":
        greys = (square_pixels(read_slice(sample.path), Preprocessing()) for sample in samples)
        pixels = np.array([whole_image(grey, (side_px, side_px)) for grey in greys], np.float32)
        return cls(pixels[:, None], np.array([sample.is_covid for sample in samples], bool))


def random_split(samples: Sequence[Sample], seed: int) -> Split:
    """75/25 in each class. It puts most patients on both sides, so its scores flatter."""
    rng = np.random.default_rng(seed)
    split = Split([], [], [], [sample for sample in samples if sample.is_covid is None])
    for is_covid in (True, False):
        members = [sample for sample in samples if sample.is_covid is is_covid]
        if len(members) < MIN_SLICES_A_CLASS:
            raise InputError(f"The paper's recipe needs {MIN_SLICES_A_CLASS} slices of each class.")
        shuffled = [members[index] for index in rng.permutation(len(members))]
        test = round(TEST_SHARE * len(members))
        held = test + round(VALIDATION_SHARE * (len(members) - test))
        split.test.extend(shuffled[:test])
        split.validation.extend(shuffled[test:held])
        split.train.extend(shuffled[held:])
    return split
