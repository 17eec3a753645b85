"""Refits a bundle's probabilities and thresholds to another site's slices."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logit
from sklearn.model_selection import StratifiedGroupKFold

from covfuse.errors import InputError
from covfuse.model.bundle.files import save_bundle
from covfuse.model.bundle.schema import BundleInfo, Calibration, Thresholds
from train.credits import data_credits
from train.data.sample import Sample
from train.evaluation.calibration import fit_calibration, fit_thresholds
from train.evaluation.cohorts import Cohort
from train.evaluation.measures import (
    auc_figures,
    decision_figures,
    headline_figures,
    verdict_figures,
)
from train.evaluation.metrics import auc
from train.evaluation.notes import data_notes
from train.evaluation.outcomes import predict_samples
from train.evaluation.plots import cohort_plots, roc_plot, write_plots

if TYPE_CHECKING:
    from covfuse.model.model import Model

FOLDS = 5
MIN_PATIENTS_A_CLASS = 10
AFTER = "After recalibration (cross-validated by patient)"
BEFORE = "Before recalibration"

logger = logging.getLogger(__name__)


def recalibrate(
    model: "Model", samples: Sequence[Sample], out: Path, prevalence: float = 0.5
) -> BundleInfo:
    """Write a copy of the model's bundle to the new folder `out`.

    `prevalence` is the share of COVID that the probabilities assume, whatever the samples' mix.
    """
    if not 0 < prevalence < 1:
        raise InputError(f"The prevalence is {prevalence:g}. Give a share between 0 and 1.")
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} already exists, and no bundle is overwritten. Name a new folder.")
    before = Cohort(samples[0].source, predict_samples(model, samples))
    for note in data_notes(before):
        logger.warning(note)
    _check_enough(before)
    old = model.info.calibration
    logits = (logit(before.p_covid.clip(1e-15, 1 - 1e-15)) - old.intercept) / old.slope
    calibration, thresholds = _fit(logits, before.labels, prevalence)
    after = _cross_validated(before, logits, prevalence)

    # The old figures describe the old thresholds, so they do not carry over.
    figures = [
        # Recalibration keeps the order of the scores. Pooling folds would blur it, so the AUC and
        # the ROC curve are those from before.
        *auc_figures(AFTER, before),
        *decision_figures(AFTER, after),
        *verdict_figures(AFTER, after),
        *headline_figures(BEFORE, before),
        *verdict_figures(BEFORE, before),
    ]
    record = {"from": model.version, "slices": len(before.scored), "prevalence": prevalence}
    info = model.info.model_copy(
        update={
            "name": f"{model.info.name}-recalibrated",
            "calibration": calibration,
            "thresholds": thresholds,
            "figures": tuple(figures),
            "data": (*model.info.data, *data_credits({before.name: "calibration and thresholds"})),
            "training": {**model.info.training, "recalibration": record},
        }
    )
    write_plots(out / "plots", cohort_plots([after]) | {"roc.png": roc_plot([before])})
    save_bundle(out, model.network, info)
    return info


def _check_enough(cohort: Cohort) -> None:
    for is_covid, name in ((True, "COVID"), (False, "non-COVID")):
        count = len({each.patient for each in cohort.scored if each.sample.is_covid == is_covid})
        if count < MIN_PATIENTS_A_CLASS:
            raise InputError(
                f"{cohort.name} has too few patients with a scored {name} slice: {count}. "
                f"Calibration needs {MIN_PATIENTS_A_CLASS} in each class, and gains from many more."
            )
    if (area := auc(cohort.labels, cohort.p_covid)) <= 0.5:
        raise InputError(
            f"The model does no better than chance on {cohort.name} (AUC {area:.2f}), and no "
            "threshold can mend that. Check that the labels are not swapped, or train on this data."
        )


def _fit(
    logits: np.ndarray, labels: np.ndarray, prevalence: float
) -> tuple[Calibration, Thresholds]:
    weights = np.where(labels, prevalence / labels.sum(), (1 - prevalence) / (~labels).sum())
    calibration = fit_calibration(logits, labels, weights)
    return calibration, fit_thresholds(calibration.p_covid(logits), labels, weights)


def _cross_validated(cohort: Cohort, logits: np.ndarray, prevalence: float) -> Cohort:
    """Each patient as scored by a fit that never saw them."""
    patients = [each.patient for each in cohort.scored]
    rescored = {}
    for fitted, held in StratifiedGroupKFold(FOLDS).split(logits, cohort.labels, patients):
        calibration, thresholds = _fit(logits[fitted], cohort.labels[fitted], prevalence)
        for index, p in zip(held, calibration.p_covid(logits[held]), strict=True):
            outcome = cohort.scored[index]
            rescored[outcome] = replace(outcome, p_covid=float(p), verdict=thresholds.verdict(p))
    return Cohort(cohort.name, [rescored.get(each, each) for each in cohort.outcomes])
