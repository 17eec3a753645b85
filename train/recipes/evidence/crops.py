"""The prepared data: each slice's lung crop with its masks, as 8-bit arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from tqdm import tqdm

from covfuse.model.engines.run import on_torch
from covfuse.model.network.lung_finder import LungFinder, find_lungs
from covfuse.model.preprocess.crop import lung_crop
from covfuse.model.preprocess.geometry import cut
from covfuse.model.preprocess.grey import LOWEST_LEVEL
from train.data.masks import read_mask
from train.data.sample import Sample
from train.recipes.evidence.views import read_grey


@dataclass(frozen=True, eq=False)
class LabelledCrop:
    sample: Sample
    layers: np.ndarray
    """uint8 (3, rows, columns): image, lung, lesion."""
    is_marked: bool
    """Whether the lesion layer comes from a mask or a teacher, or is merely empty."""
    emphasis: float = 1.0
    """How much more often than its like the crop is drawn."""

    @property
    def image(self) -> np.ndarray:
        return self.layers[0] * np.float32((1 - LOWEST_LEVEL) / 255) + np.float32(LOWEST_LEVEL)

    @property
    def lung(self) -> np.ndarray:
        return self.layers[1] / np.float32(255)

    @property
    def lesion(self) -> np.ndarray:
        return self.layers[2] / np.float32(255)

    @property
    def is_clear(self) -> bool:
        """Whether an empty lesion layer is near the truth. Non-COVID alone does not mean that."""
        inside = self.image[self.lung > 0.95]
        return not self.sample.is_covid and bool((inside > 0.25).sum() < 0.18 * inside.size)


def packed(image: np.ndarray, lung: np.ndarray, lesion: np.ndarray) -> np.ndarray:
    layers = np.stack([(image - LOWEST_LEVEL) / (1 - LOWEST_LEVEL), lung, lesion])
    return (layers * 255).round().clip(0, 255).astype(np.uint8)


def crop_samples(
    samples: Sequence[Sample], finder: LungFinder, shape: tuple[int, int]
) -> list[torch.Tensor | None]:
    """`LabelledCrop.layers` for each sample, or None where it shows almost no lung."""
    run = on_torch(finder)
    results: list[torch.Tensor | None] = []
    for sample in tqdm(samples, "cropping to the lungs"):
        grey = read_grey(sample.path)
        crop = None if sample.is_covid is None else lung_crop(grey, find_lungs(grey, run), shape)
        if crop is None:
            results.append(None)
            continue
        lesion = np.zeros(shape)
        if sample.lesion_mask:
            lesion = cut(read_mask(sample.lesion_mask, grey.shape), crop.box, shape)
        results.append(torch.from_numpy(packed(crop.image, crop.lung, lesion)))
    return results


def labelled(samples: Sequence[Sample], layers: list[torch.Tensor | None]) -> list[LabelledCrop]:
    pairs = zip(samples, layers, strict=True)
    return [
        LabelledCrop(sample, each.numpy(), sample.lesion_mask is not None)
        for sample, each in pairs
        if each is not None
    ]
