"""The default recipe from start to finish. Each costly step is a cached stage."""

from collections.abc import Sequence
from functools import cache as remembered
from pathlib import Path

import torch

import covfuse
from covfuse.errors import InputError
from covfuse.model.bundle.files import read_info, save_bundle, write_info
from covfuse.model.bundle.schema import SeriesRule
from covfuse.model.network.network import Network
from train.data.listing import slice_files
from train.data.sample import Sample
from train.data.split import Split, split_samples
from train.data.study import whole_scans
from train.evaluation.scorecard import score_bundle
from train.evaluation.series_fit import evidence_shares, fit_series_rule
from train.hardware import processes
from train.recipes.evidence import record
from train.recipes.evidence.backbones.crops import crop_samples, labelled
from train.recipes.evidence.backbones.stages import Prepared
from train.recipes.evidence.classifier import fit_classifier, require_both_classes
from train.recipes.evidence.cross_validation import plan_other_folds, score_other_folds
from train.recipes.evidence.lungs.stages import LungStages, served
from train.recipes.evidence.settings import ARCHITECTURE, Settings
from train.recipes.evidence.teacher import Teacher
from train.recipes.stages import Stage, code_of, fingerprint


def train_default(samples: Sequence[Sample], out: Path, cache: Path, settings: Settings) -> Split:
    origin = record.provenance(samples)
    split = split_samples(samples, held_out=settings.held_out)
    for part, name in ((split.train, "train on"), (split.validation, "calibrate on")):
        require_both_classes(part, f"are left to {name}. Add more patients of each class")
    folds = plan_other_folds(samples) if settings.cross_validation_steps else []
    others = _other_images(settings.not_chest) if settings.not_chest else []
    teacher = remembered(lambda: Teacher.load(settings.start_from))
    needs_teacher = settings.start_from or not any(sample.lesion_mask for sample in split.train)
    lesion_teacher = teacher() if needs_teacher else None

    # The gate reads the lung finder's features, so a new lung finder needs a new gate.
    learns_finder = others and any(sample.lung_mask for sample in split.train)
    lent = {} if learns_finder else {"lung_finder": teacher().info.architecture.lung_finder}
    architecture = ARCHITECTURE.model_copy(update=lent)
    torch.manual_seed(settings.seed)
    network = Network(architecture).eval()
    stages = LungStages(network, split.train, cache, settings.seed)
    lungs: object
    if learns_finder:
        lungs = stages.learn_finder(settings.steps)
    else:
        lungs = teacher()
        network.lung_finder, network.gate = lungs.network.lung_finder, lungs.network.gate
    refused = stages.learn_gate(others, lungs, architecture) if others else {}
    shape = architecture.input_shape
    made_from = (code_of(crop_samples.__module__), lungs, fingerprint(samples), shape)
    stage = Stage.of(cache, "crops", *made_from)
    layers = stage.run(lambda: crop_samples(samples, served(network.lung_finder), shape))
    crops = Prepared(labelled(samples, layers), stage)

    fitted = fit_classifier(network, crops, split, lesion_teacher, settings, cache)
    if processes().is_main_process:
        taught_by = teacher() if teacher.cache_info().currsize else None
        info = record.bundle_info(architecture, split, settings, taught_by, fitted)
        save_bundle(out, network, info.model_copy(update={"training": info.training | origin}))
        rule = _series_rule(out, split.validation) or (
            taught_by and taught_by.info.thresholds.series
        )
        thresholds = fitted.thresholds.model_copy(update={"series": rule})
        write_info(out, read_info(out).model_copy(update={"thresholds": thresholds}))
        record.write_curves(out / "plots", fitted.losses, fitted.woa_curve)
    other_folds = score_other_folds(network, architecture, crops, folds, settings, cache)
    if not processes().is_main_process:
        return split
    tested = crops.part(split.test).crops
    figures = [
        *score_bundle(out, split, settings.external, other_folds),
        *record.gate_figures(refused),
        *record.optimiser_figures(network, fitted.problem, tested, settings.seed),
    ]
    write_info(out, read_info(out).model_copy(update={"figures": record.grouped(figures)}))
    return split


def _other_images(folder: Path) -> list[Path]:
    paths = slice_files(folder) if folder.is_dir() else []
    if not paths:
        raise InputError(
            f"{folder} holds no images. Give a folder of images that are not chest CT."
        )
    return paths


def _series_rule(bundle: Path, held_back: Sequence[Sample]) -> SeriesRule | None:
    """None without a whole scan of each class."""
    if not (chests := whole_scans(held_back)):
        return None
    model, shares, labels = covfuse.load(bundle), [], []
    for chest in chests:
        for result in model.predict_series(chest.paths):
            if result.p_covid is not None and len(result.slices) > len(chest.paths) / 2:
                shares.append(evidence_shares(result, chest.is_covid))
                labels.append(chest.is_covid)
    return fit_series_rule(shares, labels) if len(set(labels)) == 2 else None
