"""Fits the backbones and the head to one split of the crops."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from covfuse.errors import InputError
from covfuse.model.bundle.schema import Calibration, Thresholds
from covfuse.model.network.network import Network
from train.data.sample import Sample
from train.data.split import Split
from train.recipes.evidence import head
from train.recipes.evidence.backbone_stages import Prepared, learn_backbone, pooled_features, taught
from train.recipes.evidence.int8_fit import fit_ceilings
from train.recipes.evidence.settings import Settings
from train.recipes.evidence.teacher import Teacher
from train.recipes.fusion_fit import FusionProblem
from train.recipes.stages import Stage


@dataclass(frozen=True, eq=False)
class Fitted:
    stages: dict[str, Stage]
    """By backbone, as are the losses and the ceilings."""
    losses: dict[str, list[float]]
    int8_ceilings: dict[str, dict[str, float]]
    problem: FusionProblem
    woa_curve: np.ndarray
    calibration: Calibration
    thresholds: Thresholds


def require_both_classes(samples: list[Sample], complaint: str) -> None:
    for is_covid, label in ((True, "COVID"), (False, "non-COVID")):
        if not any(sample.is_covid is is_covid for sample in samples):
            raise InputError(f"No {label} slices {complaint}.")


def fit_classifier(
    network: Network,
    crops: Prepared,
    split: Split,
    teacher: Teacher | None,
    settings: Settings,
    cache: Path,
) -> Fitted:
    """`teacher` gives unmarked slices their lesions, and with `start_from` the first weights."""
    training, validation = crops.part(split.train), crops.part(split.validation)
    for data in (training, validation):
        with_lung = [crop.sample for crop in data.crops]
        require_both_classes(with_lung, "show lung. Check that they are axial chest CT")
    lessons = taught(training, teacher, cache) if teacher else training
    start = teacher if settings.start_from else None
    stages, losses = {}, {}
    for name in network.backbones:
        stages[name], losses[name] = learn_backbone(network, name, lessons, start, settings, cache)

    # Neighbouring slices are much alike, so every other one stands for their other exports.
    seen = pooled_features(network, stages, training, cache, slice(0, None, 2), slice(1, None, 2))
    held_back = pooled_features(network, stages, validation, cache)
    exported = pooled_features(network, stages, validation, cache, slice(0), slice(None))
    everything = seen + held_back + exported
    head.fit_texture(network, seen)
    # The backbones know their training slices too well for those alone to show what to trust.
    problem, curve = head.fit_fusion(network, everything, settings.seed)
    head.fit_backbones_alone(network, held_back + exported)
    calibration, thresholds = head.calibrate(network, held_back)
    # Now that the validation patients have served, the probes can learn from them too.
    head.fit_texture(network, everything)
    ceilings = {
        name: fit_ceilings(each.trunk, validation.crops) for name, each in network.backbones.items()
    }
    return Fitted(stages, losses, ceilings, problem, curve, calibration, thresholds)
