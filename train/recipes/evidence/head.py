"""Fits what follows the backbones: the fusion MLP, and last of all the calibration."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from tqdm import tqdm

from covfuse.model.bundle.schema import Calibration, Thresholds
from covfuse.model.network.backbones import EVIDENCE_FEATURES, TYPICAL_FEATURES
from covfuse.model.network.network import Network
from train.evaluation.calibration import fit_calibration, fit_thresholds
from train.recipes.evidence.backbones.crops import LabelledCrop, Truth
from train.recipes.evidence.backbones.examples import reexported
from train.recipes.evidence.backbones.teaching import evidence_of
from train.recipes.fusion_fit import FusionProblem, fit_by_woa, fit_logistic

PLAIN_LESION_SHARE = 0.002
"""Of the crop, about 1.5 cm². A slice with less is neither clear nor plainly COVID."""
MOST_FUSION_SLICES = 1200
CLEARED_SHARE, FEWEST_TO_CLEAR = 0.93, 100
"""Given so many non-COVID slices, the low threshold is no higher than it takes to clear this share.

Faint disease scores just above a clear lung, and is better left uncertain than cleared.
"""
DECAY = 4e-3
"""Strong, so that both backbones count, and not just the one that knows these slices better."""

_TYPICAL_ONLY = torch.eye(EVIDENCE_FEATURES)[TYPICAL_FEATURES]
"""Only what is typical may count, so that an opacity of another kind can't raise the score."""


@dataclass(frozen=True, eq=False)
class Features:
    """What the backbones make of some slices."""

    pooled: torch.Tensor
    """(N, backbones, features)."""
    is_covid: torch.Tensor

    @classmethod
    def of(
        cls, network: Network, crops: Sequence[LabelledCrop], images: Iterable[np.ndarray] = ()
    ) -> "Features":
        """`images` take the place of the crops' own."""
        outputs = evidence_of(network, images or (crop.as_served for crop in crops))
        rows = []
        for crop, maps in zip(tqdm(crops, "features", leave=False), outputs, strict=True):
            lung = torch.from_numpy(crop.lung)[None, None]
            pairs = zip(network.backbones.values(), maps, strict=True)
            rows.append(torch.cat([backbone.pool(each, lung) for backbone, each in pairs]))
        return cls(torch.stack(rows), torch.tensor([bool(c.sample.is_covid) for c in crops]))

    @property
    def fused(self) -> torch.Tensor:
        return self.pooled.flatten(1)

    @property
    def shares(self) -> torch.Tensor:
        """Weights that give both classes half, so that no set's prevalence is built in."""
        return 0.5 / torch.bincount(self.is_covid.long())[self.is_covid.long()]


def truly_labelled(crops: Sequence[LabelledCrop]) -> list[LabelledCrop]:
    """Those whose label is true of the slice itself. All, where that would lose a class.

    A patient's label on a clear slice would flatten the probabilities.
    """
    true = [
        crop
        for crop in crops
        if crop.truth in (Truth.MASKED, Truth.WITHOUT_COVID)
        and (not crop.sample.is_covid or crop.opaque_share >= PLAIN_LESION_SHARE)
    ]
    return true if len({crop.sample.is_covid for crop in true}) == 2 else list(crops)


def training_features(network: Network, crops: Sequence[LabelledCrop], seed: int) -> Features:
    """Of re-exported slices: the backbones know the originals too well to show what to trust."""
    chosen, rng = truly_labelled(crops), np.random.default_rng(seed)
    chosen = chosen[:: len(chosen) // MOST_FUSION_SLICES + 1]
    return Features.of(network, chosen, (reexported(c.image, c.lung, rng) for c in chosen))


@torch.no_grad()
def fit_fusion(network: Network, data: Features, seed: int) -> tuple[FusionProblem, np.ndarray]:
    """Standardise the features and let the whales find the MLP. Returns their curve too."""
    fusion, chosen = network.fusion, torch.block_diag(*[_TYPICAL_ONLY] * len(network.backbones))
    features = data.fused @ chosen.T
    spread = features.std(0).clamp(min=0.05)
    fusion.reduce.weight.copy_(chosen / spread[:, None])
    fusion.reduce.bias.copy_(-features.mean(0) / spread)
    inputs = fusion.reduce(data.fused)
    problem = FusionProblem(
        inputs, data.is_covid, data.shares, fusion.hidden, rising=True, decay=DECAY
    )
    optimum = fit_by_woa(problem, seed)
    fusion.weights.copy_(torch.from_numpy(optimum.position))
    return problem, optimum.curve


@torch.no_grad()
def calibrate(network: Network, held_back: Features) -> tuple[Calibration, Thresholds]:
    """Also calibrates what each backbone says alone."""
    for backbone, pooled in zip(
        network.backbones.values(), held_back.pooled.unbind(1), strict=True
    ):
        logistic = fit_logistic(pooled @ _TYPICAL_ONLY.T, held_back.is_covid, held_back.shares)
        backbone.alone.weight.copy_(torch.from_numpy(logistic.coef_).float() @ _TYPICAL_ONLY)
        backbone.alone.bias.fill_(logistic.intercept_[0])
    logits = network.fusion(held_back.fused).numpy()
    calibration = fit_calibration(logits, held_back.is_covid, held_back.shares)
    p_covid = calibration.p_covid(logits)
    thresholds = fit_thresholds(p_covid, held_back.is_covid, held_back.shares)
    return calibration, cautious(thresholds, p_covid[~held_back.is_covid.numpy()])


def cautious(thresholds: Thresholds, p_of_non_covid: np.ndarray) -> Thresholds:
    if len(p_of_non_covid) < FEWEST_TO_CLEAR:
        return thresholds
    enough = (int(100 * np.quantile(p_of_non_covid, CLEARED_SHARE)) + 1) / 100
    return thresholds.model_copy(update={"low": min(thresholds.low, enough)})
