"""Draws the augmented examples that the backbones learn from."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from covfuse.model.preprocess.grey import anchored, lungs_alone
from train.data.augment.exports import Rng, move, rescan, rewindow, smooth_noise
from train.data.augment.lesions import fade_opacities, paint_opacities, paste_opacities
from train.data.augment.mimics import paint_dome, paint_expiration, paint_mass
from train.recipes.evidence.backbones.crops import LabelledCrop, Truth
from train.recipes.evidence.preprocessing import PREPROCESSING

SHARES = {
    (Truth.MASKED, True): 0.31,
    (Truth.MASKED, False): 0.08,
    (Truth.WITHOUT_COVID, False): 0.35,
    (Truth.TAUGHT, True): 0.14,
    (Truth.TAUGHT, False): 0.12,
    (Truth.LABEL_ONLY, False): 0.08,
}
"""Of the examples, by what is known and whether it is COVID. A label alone teaches the hospital,
so a COVID slice without a mask waits for a teacher."""
OPACITY_TRUST = {
    Truth.MASKED: 1,
    Truth.TAUGHT: 0.5,
    Truth.WITHOUT_COVID: 0.2,
    Truth.LABEL_ONLY: 0.2,
}
ADDED_LESIONS = 0.3
"""The chance that a slice without COVID is given opacities, and with them their label."""
FADED_LESIONS = 0.3
DONOR_SHARE = 0.003
"""Of the crop: the least opacity worth pasting elsewhere."""
KNOWN_SCALE, AERATED_LEVEL = 0.4, 0.1
"""The chance that an example is anchored as Hounsfield units are, and `aerated_hu` as a level."""


@dataclass
class Examples:
    crops: list[LabelledCrop]

    def __post_init__(self) -> None:
        self.crops = [crop for crop in self.crops if _teaches(crop)]
        groups = [(crop.truth, bool(crop.sample.is_covid)) for crop in self.crops]
        # A patient with many slices counts for more than one with few, but not in proportion.
        patients = [
            (group, crop.sample.source, crop.sample.patient if crop.sample.block is None else index)
            for index, (group, crop) in enumerate(zip(groups, self.crops, strict=True))
        ]
        sizes = Counter(patients)
        weights = np.array([sizes[each] ** -0.35 for each in patients])
        weights *= [crop.emphasis for crop in self.crops]
        totals: dict[object, float] = defaultdict(float)
        for group, weight in zip(groups, weights, strict=True):
            totals[group] += weight
        weights *= [SHARES[group] / totals[group] for group in groups]
        self.chances = weights / weights.sum()
        opaque = [crop for crop in self.crops if crop.opaque_share > DONOR_SHARE]
        self.lesions = [crop for crop in opaque if crop.sample.is_covid]
        self.tumours = [crop for crop in opaque if crop.truth is Truth.WITHOUT_COVID]

    def __call__(self, rng: Rng) -> tuple[np.ndarray, ...]:
        """Image; lung; masks of opacity and of what is typical; the label and the masks' trust."""
        crop = self.crops[rng.choice(len(self.crops), p=self.chances)]
        image, lung, opacity = move([crop.image, crop.lung, crop.opacity], rng, 12, zoom=0.18)
        is_covid = bool(crop.sample.is_covid)
        typical = opacity * is_covid
        if is_covid and rng.random() < FADED_LESIONS:
            image = fade_opacities(image, lung, opacity, rng)
        if rng.random() < 0.06:
            image = paint_expiration(image, lung, rng)
        if not is_covid and rng.random() < 0.08:
            image, lung = paint_dome(image, lung, rng)
        if not is_covid and rng.random() < ADDED_LESIONS:
            changed, added, is_typical = self._add_opacities(image, lung, rng)
            if added.sum() > 40:
                image, opacity, is_covid = changed, np.maximum(opacity, added), is_typical
                typical = added * is_typical
        if rng.random() < 0.3:  # another export moves the lung finder's outline a little
            lung = np.clip(lung + lung * (1 - lung) * 2 * smooth_noise(lung.shape, 25, rng), 0, 1)
        flags = np.array([is_covid, OPACITY_TRUST[crop.truth]], np.float32)
        return reexported(image, lung, rng)[None], lung[None], np.stack([opacity, typical]), flags

    def _add_opacities(
        self, image: np.ndarray, lung: np.ndarray, rng: Rng
    ) -> tuple[np.ndarray, np.ndarray, bool]:
        """The changed image, the mask of what was added, and whether that is COVID.

        Both kinds then appear on every scanner's lungs, so a scanner's look can't be the label.
        """
        kind = rng.random()
        if kind < 0.15:
            return *paint_mass(image, lung, rng), False
        if kind < 0.23:  # a lung that is opaque throughout
            return *paint_opacities(image, lung, rng, max_share=0.99, min_share=0.6), True
        is_typical = kind > 0.35
        donors = self.lesions if is_typical else self.tumours
        if kind > 0.85 or not donors:
            return *paint_opacities(image, lung, rng, max_share=0.3), True
        donor = donors[rng.integers(len(donors))]
        source, mask = move([donor.image, donor.opacity * donor.lung], rng, degrees=15, zoom=0.15)
        strength = rng.uniform(0.35, 1) if is_typical else 1
        return *paste_opacities(image, lung, source * strength, mask, rng), is_typical


def reexported(image: np.ndarray, lung: np.ndarray, rng: Rng) -> np.ndarray:
    """What the backbones would see of an anchored crop from another scanner and viewer."""
    image = rescan(image, rng)
    if rng.random() < KNOWN_SCALE:
        levels = anchored(image, lung, PREPROCESSING, aerated=AERATED_LEVEL)
    else:
        levels = anchored(rewindow(image, rng), lung, PREPROCESSING)
    return lungs_alone(levels, lung, PREPROCESSING)


def _teaches(crop: LabelledCrop) -> bool:
    if crop.truth is Truth.LABEL_ONLY:
        return crop.emphasis > 0 and not crop.sample.is_covid and not crop.is_hazy
    return True
