"""Refits a bundle's probabilities and thresholds to another site: for slices, or for series."""

import logging
import math
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import logit
from sklearn.model_selection import StratifiedGroupKFold

from covfuse.errors import InputError
from covfuse.model.bundle.files import save_bundle
from covfuse.model.bundle.schema import Band, BundleInfo, Calibration, Figure, SeriesRule
from train.credits import data_credits
from train.data.datasets import DataSet
from train.data.split_file import write_split
from train.evaluation.calibration import fit_calibration, fit_thresholds
from train.evaluation.cohorts import Cohort
from train.evaluation.comparison import (
    MIN_PATIENTS_A_CLASS,
    Comparison,
    compare,
    patients_by_class,
)
from train.evaluation.evaluate import data_notes, score_studies
from train.evaluation.figures import studies, verdicts
from train.evaluation.figures.counting import right_share
from train.evaluation.metrics import auc
from train.evaluation.outcomes import Outcome, predict_samples
from train.evaluation.plots import cohort_plots, roc_plot, write_plots
from train.evaluation.series_fit import LEAST_SHARE
from train.evaluation.study_outcomes import SAVED_RESULTS, StudyOutcome
from train.hardware import processes

if TYPE_CHECKING:
    from covfuse.model.model import Model

FOLDS = 5
AFTER = "After recalibration (cross-validated by patient)"
BEFORE = "Before recalibration"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Aims:
    prevalence: float = 0.5
    """The share of COVID that the probabilities assume, whatever the set's mix."""
    sensitivity: float | None = None
    """The least share of COVID cases that must be called COVID."""

    def __post_init__(self) -> None:
        if not 0 < self.prevalence < 1:
            raise InputError(
                f"The prevalence is {self.prevalence:g}. Give a share between 0 and 1."
            )
        if self.sensitivity is not None and not 0 < self.sensitivity <= 1:
            raise InputError(
                f"The sensitivity is {self.sensitivity:g}. Give a share, such as 0.95."
            )


@dataclass(frozen=True)
class _SliceVerdict:
    """How a bundle gets from a slice's score to its verdict."""

    info: BundleInfo

    def score(self, outcome: Outcome) -> float | None:
        if outcome.p_covid is None:
            return None
        old = self.info.calibration
        return (logit(np.clip(outcome.p_covid, 1e-15, 1 - 1e-15)) - old.intercept) / old.slope

    def can_be_called(self, outcome: Outcome) -> bool:
        return outcome.p_covid is not None

    def refitted(self, calibration: Calibration, band: Band) -> BundleInfo:
        thresholds = self.info.thresholds.model_copy(update={"low": band.low, "high": band.high})
        return self.info.model_copy(update={"calibration": calibration, "thresholds": thresholds})

    def rejudged(self, outcome: Outcome, new: BundleInfo) -> Outcome:
        if (score := self.score(outcome)) is None:
            return outcome
        p_covid = float(new.calibration.p_covid(score))
        return replace(outcome, p_covid=p_covid, verdict=new.thresholds.verdict(p_covid))

    def figures(self, group: str, cohort: Cohort) -> list[Figure]:
        return [
            *right_share(
                group, cohort.titled("sensitivity"), cohort.of_class(True), "COVID slices"
            ),
            *verdicts.decision_figures(group, cohort),
            *verdicts.wrong_verdict_figures(group, cohort),
        ]


@dataclass(frozen=True)
class _SeriesVerdict:
    """The same for a series. A bundle that has no series rule gets one."""

    info: BundleInfo

    def score(self, outcome: StudyOutcome) -> float | None:
        share = outcome.evidence_share
        return None if share is None else float(self._rule(Calibration(), 0, 0).score(share))

    def can_be_called(self, outcome: StudyOutcome) -> bool:
        return outcome.evidence_share is not None and outcome.verdict_if["COVID"] == "COVID"

    def refitted(self, calibration: Calibration, band: Band) -> BundleInfo:
        rule = self._rule(calibration, band.low, band.high)
        thresholds = self.info.thresholds.model_copy(update={"series": rule})
        return self.info.model_copy(update={"thresholds": thresholds})

    def rejudged(self, outcome: StudyOutcome, new: BundleInfo) -> StudyOutcome:
        assert new.thresholds.series
        return outcome.judged_by(new.thresholds.series)

    def figures(self, group: str, cohort: Cohort) -> list[Figure]:
        return studies.study_figures(group, cohort)

    def _rule(self, calibration: Calibration, low: float, high: float) -> SeriesRule:
        old = self.info.thresholds.series
        least_share = old.least_share if old else LEAST_SHARE
        return SeriesRule(low=low, high=high, calibration=calibration, least_share=least_share)


_Verdict = _SliceVerdict | _SeriesVerdict


def recalibrate(
    model: "Model", data: DataSet, out: Path, aims: Aims
) -> tuple[BundleInfo, Comparison] | None:
    """Write a copy of the model's bundle to the new folder `out`.

    Every process calls this and scores its share of the studies. Only the main one gets a result.
    """
    if out.is_file() or any(each.name != SAVED_RESULTS for each in out.glob("*")):
        raise InputError(f"{out} already exists, and no bundle is overwritten. Name a new folder.")
    before: Cohort
    if data.studies:
        before = replace(score_studies(model, data, out / SAVED_RESULTS), name=data.name)
    if not processes().is_main_process:
        return None
    if data.slices:
        before = Cohort(data.name, predict_samples(model, data.slices))
    verdict = _SeriesVerdict(model.info) if data.studies else _SliceVerdict(model.info)
    for note in data_notes(data, before):
        logger.warning(note)
    _check_enough(before, verdict)
    _check_reachable(before, verdict, aims)
    info = _fit(verdict, before, aims)
    after, folds = _cross_validated(verdict, before, aims)
    # Pooling the folds would blur the order of the scores, which recalibration keeps.
    ranked = replace(before, outcomes=[verdict.rejudged(each, info) for each in before.outcomes])
    comparison = compare(before, after, same_ranking=True)

    # The old figures describe the old thresholds, so they do not carry over.
    figures = [
        *verdicts.auc_figures(AFTER, ranked),
        *verdict.figures(AFTER, after),
        *verdicts.auc_figures(BEFORE, before),
        *verdict.figures(BEFORE, before),
        *comparison.figures,
    ]
    record = {"from": model.version, before.noun: len(before.scored), **vars(aims)}
    info = info.model_copy(
        update={
            "name": f"{info.name}-recalibrated",
            "figures": tuple(figures),
            "data": (*info.data, *data_credits({data.name: "calibration and thresholds"})),
            "training": {**info.training, "recalibration": record},
        }
    )
    write_plots(out / "plots", cohort_plots([after]) | {"roc.png": roc_plot([ranked])})
    save_bundle(out, model.network, info)
    cases = (each.study if data.studies else each.sample for each in folds)
    write_split(out, zip(folds.values(), cases, strict=True))
    shutil.rmtree(out / SAVED_RESULTS, ignore_errors=True)
    return info, comparison


def _scores(verdict: _Verdict, cohort: Cohort) -> tuple[np.ndarray, np.ndarray]:
    """The scores that there are, and their labels."""
    pairs = [(verdict.score(each), each.is_covid) for each in cohort.labelled]
    known = np.array([pair for pair in pairs if pair[0] is not None], float).reshape(-1, 2)
    return known[:, 0], known[:, 1] > 0


def _check_enough(cohort: Cohort, verdict: _Verdict) -> None:
    counts = patients_by_class(cohort.where(lambda each: verdict.score(each) is not None))
    for count, label in zip(counts, ("COVID", "non-COVID"), strict=True):
        if count < MIN_PATIENTS_A_CLASS:
            raise InputError(
                f"{cohort.name} has too few patients with scored {label} {cohort.noun}: {count}. "
                f"Calibration needs {MIN_PATIENTS_A_CLASS} in each class, and gains from many more."
            )
    scores, labels = _scores(verdict, cohort)
    if (area := auc(labels, scores)) <= 0.5:
        raise InputError(
            f"The model does no better than chance on {cohort.name} (AUC {area:.2f}), and no "
            "threshold can mend that. Check that the labels are not swapped, or train on this data."
        )


def _check_reachable(cohort: Cohort, verdict: _Verdict, aims: Aims) -> None:
    sick = cohort.of_class(True)
    reachable = sum(map(verdict.can_be_called, sick))
    if reachable / len(sick) < (aims.sensitivity or 0):
        raise InputError(
            f"No threshold reaches a sensitivity of {aims.sensitivity:g}: only {reachable} of the "
            f"{len(sick)} COVID {cohort.noun} can be called COVID. The model refuses the others, "
            "or sees too little in them. Give a lower --sensitivity."
        )


def _fit(verdict: _Verdict, cohort: Cohort, aims: Aims) -> BundleInfo:
    scores, labels = _scores(verdict, cohort)
    covid, clear = aims.prevalence / labels.sum(), (1 - aims.prevalence) / (~labels).sum()
    weights = np.where(labels, covid, clear)
    calibration = fit_calibration(scores, labels, weights)
    band: Band = fit_thresholds(calibration.p_covid(scores), labels, weights)
    if aims.sensitivity is not None:
        sick = cohort.of_class(True)
        reachable = sorted(verdict.score(each) or 0 for each in sick if verdict.can_be_called(each))
        needed = math.ceil(aims.sensitivity * len(sick) - 1e-9)
        if reachable:
            lowest = float(calibration.p_covid(reachable[-needed:][0]))
            high = min(band.high, math.floor(lowest * 1000) / 1000)
            band = Band(low=min(band.low, high), high=high)
    return verdict.refitted(calibration, band)


def _cross_validated(
    verdict: _Verdict, cohort: Cohort, aims: Aims
) -> tuple[Cohort, dict[Any, str]]:
    """Each patient as judged by a fit that never saw them, and the fold of each outcome."""
    cases = cohort.labelled
    labels, patients = [each.is_covid for each in cases], [each.patient for each in cases]
    rejudged, folds = {}, {}
    splits = StratifiedGroupKFold(FOLDS).split(np.zeros(len(cases)), labels, patients)
    for fold, (fitted, held) in enumerate(splits, 1):
        new = _fit(verdict, replace(cohort, outcomes=[cases[index] for index in fitted]), aims)
        for case in (cases[index] for index in held):
            rejudged[case], folds[case] = verdict.rejudged(case, new), f"fold {fold}"
    return replace(cohort, outcomes=[rejudged.get(each, each) for each in cohort.outcomes]), folds
