"""The prepared data: each slice's lung crop with its masks, as 8-bit arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np
import torch
from tqdm import tqdm

from covfuse.model.engines.on_torch import Run
from covfuse.model.preprocess.crop import lung_crop
from covfuse.model.preprocess.geometry import cut
from covfuse.model.preprocess.grey import lungs_alone, square_pixels
from covfuse.model.preprocess.lungs import find_lungs
from covfuse.scans.read import read_slice
from train.data.masks import read_mask
from train.data.sample import Sample
from train.recipes.evidence.preprocessing import PREPROCESSING

LOWEST_LEVEL, HIGHEST_LEVEL = -0.2, 1.2
"""The anchored greys that a stored crop keeps."""
DENSE_LEVEL, DENSE_WIDTH_PX = 0.6, 9
"""In a lung without COVID, anything this dense and wider than a vessel is an opacity."""


class Truth(Enum):
    """How much is known of a slice."""

    MASKED = auto()
    """Its lesion mask is the whole truth."""
    WITHOUT_COVID = auto()
    """From a set with no COVID in it, so no opacity is typical. It may have others."""
    LABEL_ONLY = auto()
    """The label may be the patient's, and the set's classes may come from different scanners."""
    TAUGHT = auto()
    """As above, and a teacher has outlined its opacities."""


@dataclass(frozen=True, eq=False)
class LabelledCrop:
    sample: Sample
    layers: np.ndarray
    """uint8 (3, rows, columns): the anchored image with its surroundings, lung, opacity."""
    truth: Truth
    emphasis: float = 1.0
    """How much more often than its like the crop is drawn."""

    @property
    def image(self) -> np.ndarray:
        step = np.float32((HIGHEST_LEVEL - LOWEST_LEVEL) / 255)
        return self.layers[0] * step + np.float32(LOWEST_LEVEL)

    @property
    def lung(self) -> np.ndarray:
        return self.layers[1] / np.float32(255)

    @property
    def opacity(self) -> np.ndarray:
        return self.layers[2] / np.float32(255)

    @property
    def as_served(self) -> np.ndarray:
        return lungs_alone(self.image, self.lung, PREPROCESSING)

    @property
    def opaque_share(self) -> float:
        """Of the crop."""
        return float((self.opacity * self.lung).mean())

    @property
    def is_hazy(self) -> bool:
        """Whether more of the lung is grey than its vessels explain."""
        inside = self.image[self.lung > 0.95]
        return bool((inside > 0.25).sum() > 0.18 * inside.size)


def crop_samples(
    samples: Sequence[Sample], run: Run, shape: tuple[int, int]
) -> list[torch.Tensor | None]:
    """`LabelledCrop.layers` for each sample, or None where it shows almost no lung."""
    return [_layers(sample, run, shape) for sample in tqdm(samples, "cropping to the lungs")]


def labelled(samples: Sequence[Sample], layers: list[torch.Tensor | None]) -> list[LabelledCrop]:
    loose = {sample.source for sample in samples if sample.is_covid and not sample.lesion_mask}

    def truth(sample: Sample) -> Truth:
        if sample.lesion_mask:
            return Truth.MASKED
        return Truth.LABEL_ONLY if sample.source in loose else Truth.WITHOUT_COVID

    pairs = zip(samples, layers, strict=True)
    return [LabelledCrop(s, each.numpy(), truth(s)) for s, each in pairs if each is not None]


def _layers(sample: Sample, run: Run, shape: tuple[int, int]) -> torch.Tensor | None:
    if sample.is_covid is None:
        return None
    scan = read_slice(sample.path)
    grey = square_pixels(scan, PREPROCESSING)
    view = find_lungs(grey, run, PREPROCESSING)
    crop = lung_crop(grey, scan.is_hounsfield, view, shape, PREPROCESSING)
    if crop is None:
        return None
    if sample.lesion_mask:
        opacity = cut(read_mask(sample.lesion_mask, grey.shape), crop.box, shape)
    else:
        opacity = np.zeros(shape) if sample.is_covid else _dense(crop.image, crop.lung)
    image = (crop.image - LOWEST_LEVEL) / (HIGHEST_LEVEL - LOWEST_LEVEL)
    layers = np.stack([image, crop.lung, opacity])
    return torch.from_numpy((layers * 255).round().clip(0, 255).astype(np.uint8))


def _dense(image: np.ndarray, lung: np.ndarray) -> np.ndarray:
    """Tumours and collapse, which no set has masks for."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (DENSE_WIDTH_PX, DENSE_WIDTH_PX))
    dense = cv2.blur(image, (3, 3)) > DENSE_LEVEL
    core = cv2.erode((dense & (lung > 0.9)).astype(np.uint8), disc)
    return cv2.dilate(core, disc, iterations=2) * (image > DENSE_LEVEL - 0.15) * (lung > 0.5)
