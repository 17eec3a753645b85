"""Scores the other four folds, each with backbones and a head that never saw it."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import covfuse
from covfuse.errors import InputError
from covfuse.model.bundle.files import save_bundle
from covfuse.model.bundle.schema import Architecture
from covfuse.model.network.network import Network
from train.credits import SCORED_ONLY
from train.data.blocks import FOLDS
from train.data.sample import Sample
from train.data.split import Split, split_samples
from train.evaluation.outcomes import Outcome, predict_samples
from train.hardware import processes
from train.recipes.evidence import record
from train.recipes.evidence.backbones.stages import Prepared
from train.recipes.evidence.classifier import fit_classifier, require_both_classes
from train.recipes.evidence.settings import Settings
from train.recipes.evidence.teacher import Teacher

Fold = tuple[Split, Teacher | None]


def plan_other_folds(samples: Sequence[Sample]) -> list[Fold]:
    """Fails now, before any training, where a fold can't be trained or fairly scored."""
    folds: list[Fold] = []
    for number in range(1, FOLDS):
        split = split_samples(samples, number)
        for part in (split.train, split.validation):
            require_both_classes(part, "are left in one fold. Leave out --cross-validate")
        has_masks = any(sample.lesion_mask for sample in split.train)
        folds.append((split, None if has_masks else _unacquainted_teacher(samples)))
    return folds


def score_other_folds(
    network: Network,
    architecture: Architecture,
    crops: Prepared,
    folds: list[Fold],
    settings: Settings,
    cache: Path,
) -> list[list[Outcome]]:
    """Each starts from ImageNet, since a `start_from` bundle may have learnt from its slices.

    They share `network`'s lung finder and gate, which know nothing of COVID.
    """
    network, outcomes = copy.deepcopy(network), []
    for number, (split, teacher) in enumerate(folds, 1):
        shorter = replace(settings, steps=settings.cross_validation_steps, start_from=None)
        fitted = fit_classifier(network, crops, split, teacher, shorter, cache)
        if processes().is_main_process:
            folder = cache / f"fold-{number}"
            save_bundle(
                folder, network, record.bundle_info(architecture, split, shorter, teacher, fitted)
            )
            outcomes.append(predict_samples(covfuse.load(folder), split.test))
    return outcomes


def _unacquainted_teacher(samples: Sequence[Sample]) -> Teacher:
    teacher = Teacher.load(None)
    known = {each.name for each in teacher.info.data if each.use != SCORED_ONLY}
    if shared := known & {sample.source for sample in samples}:
        raise InputError(
            f"Without lesion masks the built-in bundle teaches, and it has learnt from "
            f"{', '.join(sorted(shared))}. Add a set with masks, or leave out --cross-validate."
        )
    return teacher
