"""Draws the augmented examples that the backbones learn from."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from covfuse.model.preprocess.grey import anchored_lungs
from train.data.augment.exports import Rng, move, rescan, rewindow
from train.data.augment.lesions import paint_opacities, paste_opacities
from train.data.augment.mimics import paint_belly, paint_dome, paint_mass
from train.recipes.evidence.crops import LabelledCrop, packed

ADDED_LESIONS = 0.35
"""The chance that a clear non-COVID slice is given lesions, and with them their label."""
DOMES, BELLIES = 0.15, 0.12
"""The chances of what the lung bases bring, which few training slices show."""


@dataclass
class Examples:
    crops: list[LabelledCrop]

    def __post_init__(self) -> None:
        # Small sets count for more than their size, and masks most of all.
        groups = [(crop.sample.source, crop.sample.is_covid) for crop in self.crops]
        sizes = Counter(groups)
        weights = np.array([sizes[group] ** -0.35 for group in groups])
        weights *= [1.0 if crop.sample.is_covid else 1.4 for crop in self.crops]
        weights *= [1.3 if crop.sample.lesion_mask else 1.0 for crop in self.crops]
        weights *= [crop.emphasis for crop in self.crops]
        self.chances = weights / weights.sum()
        self.donors = [crop for crop in self.crops if crop.lesion.mean() > 0.004]

    def draw(self, rng: Rng) -> tuple[np.ndarray, ...]:
        """Image, lung, lesion; then the label, and whether the lesion layer is the whole truth."""
        crop = self.crops[rng.choice(len(self.crops), p=self.chances)]
        image, lung, lesion = move([crop.image, crop.lung, crop.lesion], rng, degrees=10, zoom=0.16)
        is_covid, is_marked = bool(crop.sample.is_covid), crop.is_marked or crop.is_clear
        if crop.is_clear and rng.random() < DOMES:
            image, lung = paint_dome(image, lung, rng)
        if crop.is_clear and rng.random() < ADDED_LESIONS:
            changed, added, label = self._add_lesions(image, lung, rng)
            if added.sum() > 40:
                image, lesion, is_covid = changed, np.maximum(lesion, added), label
        if rng.random() < BELLIES:
            lesion = lesion * lung
            image, lung = paint_belly(image, lung, rng)
        image = _resaved(image, lung, rng)
        return image[None], lung[None], lesion[None], np.array([is_covid, is_marked], np.float32)

    def _add_lesions(
        self, image: np.ndarray, lung: np.ndarray, rng: Rng
    ) -> tuple[np.ndarray, np.ndarray, bool]:
        """The changed image, the mask of what was added, and whether that is COVID."""
        kind = rng.random()
        if kind < 0.25:
            return *paint_mass(image, lung, rng), False
        if kind < 0.45 or not self.donors:
            return *paint_opacities(image, lung, 1.0, rng, max_share=0.35), True
        donor = self.donors[rng.integers(len(self.donors))]
        source, mask = move([donor.image, donor.lesion * donor.lung], rng, degrees=20, zoom=0.2)
        return *paste_opacities(image, lung, source, mask, rng), bool(donor.sample.is_covid)


def reexported(crop: LabelledCrop, rng: Rng) -> LabelledCrop:
    """The same slice from another scanner and viewer."""
    image, lung, lesion = move([crop.image, crop.lung, crop.lesion], rng, degrees=5, zoom=0.08)
    return replace(crop, layers=packed(_resaved(image, lung, rng), lung, lesion))


def _resaved(image: np.ndarray, lung: np.ndarray, rng: Rng) -> np.ndarray:
    return anchored_lungs(rewindow(rescan(image, rng), rng), lung)
