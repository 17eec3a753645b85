"""The default recipe from start to finish. Each costly step is a cached stage."""

from collections.abc import Sequence
from functools import cache as remembered
from pathlib import Path

import torch

from covfuse.model.bundle.files import read_info, save_bundle, write_info
from covfuse.model.network.network import Network
from train.data.sample import Sample
from train.data.split import split_samples
from train.evaluation.scorecard import score_bundle
from train.recipes.evidence import record
from train.recipes.evidence.backbone_stages import Prepared, pooled_features
from train.recipes.evidence.classifier import fit_classifier, require_both_classes
from train.recipes.evidence.crops import crop_samples, labelled
from train.recipes.evidence.cross_validation import plan_other_folds, score_other_folds
from train.recipes.evidence.gate_fit import other_images
from train.recipes.evidence.scout import learn_gate, learn_lungs
from train.recipes.evidence.settings import ARCHITECTURE, Settings
from train.recipes.evidence.teacher import Teacher
from train.recipes.stages import Stage, fingerprint, processes


def train_default(samples: Sequence[Sample], out: Path, cache: Path, settings: Settings) -> None:
    split = split_samples(samples)
    for part, name in ((split.train, "train on"), (split.validation, "calibrate on")):
        require_both_classes(part, f"are left to {name}. Add more patients of each class")
    folds = plan_other_folds(samples) if settings.cross_validation_steps else []
    others = other_images(settings.not_chest) if settings.not_chest else []
    teacher = remembered(lambda: Teacher.load(settings.start_from))
    needs_teacher = settings.start_from or not any(sample.lesion_mask for sample in split.train)
    lesion_teacher = teacher() if needs_teacher else None
    torch.manual_seed(settings.seed)
    network = Network(ARCHITECTURE).eval()

    # The gate reads the lung finder's features, so a new lung finder needs a new gate.
    lungs: object
    if others and any(sample.lung_mask for sample in split.train):
        lungs = learn_lungs(network, split, settings, cache)
    else:
        lungs = teacher()
        network.lung_finder, network.gate = lungs.network.lung_finder, lungs.network.gate
    refused = learn_gate(network, split, others, settings.seed, lungs, cache) if others else {}
    stage = Stage.of(cache, "crops", lungs, fingerprint(samples), ARCHITECTURE.input_shape)
    layers = stage.run(lambda: crop_samples(samples, network.lung_finder, ARCHITECTURE.input_shape))
    crops = Prepared(labelled(samples, layers), stage)

    fitted = fit_classifier(network, crops, split, lesion_teacher, settings, cache)
    tested_on = pooled_features(network, fitted.stages, crops.part(split.test), cache)
    if processes().is_main_process:
        taught_by = teacher() if teacher.cache_info().currsize else None
        save_bundle(out, network, record.bundle_info(split, settings, taught_by, fitted))
        record.write_curves(out / "plots", fitted.losses, fitted.woa_curve)
    other_folds = score_other_folds(network, crops, folds, settings, cache)
    if not processes().is_main_process:
        return
    figures = [
        *score_bundle(out, split, settings.external, other_folds),
        *record.gate_figures(refused),
        *record.optimiser_figures(network, fitted.problem, tested_on, settings.seed),
    ]
    write_info(out, read_info(out).model_copy(update={"figures": record.grouped(figures)}))
