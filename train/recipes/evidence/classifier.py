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
from train.recipes.evidence.backbones.int8 import fit_ceilings
from train.recipes.evidence.backbones.stages import Prepared, learn_backbones
from train.recipes.evidence.settings import Settings
from train.recipes.evidence.teacher import Teacher
from train.recipes.fusion_fit import FusionProblem
from train.recipes.loop import Schedule


@dataclass(frozen=True, eq=False)
class Fitted:
    losses: list[float]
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
    schedule = Schedule(settings.steps, settings.batch_size, settings.seed)
    losses = learn_backbones(network, training, teacher, bool(settings.start_from), schedule, cache)
    seen = head.training_features(network, training.crops, settings.seed)
    problem, curve = head.fit_fusion(network, seen, settings.seed)
    ceilings = {
        name: fit_ceilings(each.trunk, training.crops) for name, each in network.backbones.items()
    }
    held_back = head.Features.of(network, head.truly_labelled(validation.crops))
    return Fitted(losses, ceilings, problem, curve, *head.calibrate(network, held_back))
