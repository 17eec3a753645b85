"""Sensitivity, specificity and AUC of one reader, or of the model."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, logit
from scipy.stats import rankdata
from statsmodels.stats.proportion import proportion_confint

from covfuse.review.stats.estimate import CONFIDENCE, NO_SPREAD, Estimate, half_width
from covfuse.review.stats.ratings import present

Measure = Literal["sensitivity", "specificity", "auc"]
MEASURES: dict[Measure, str] = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "auc": "AUC",
}


@dataclass(frozen=True, eq=False)
class Statistic:
    """One measure of one reader, with how much each case moves it."""

    value: float
    used: np.ndarray
    """bool by case."""
    smallest_class: int
    influence: np.ndarray
    """By case: the jackknife's deviations, scaled so that a dot product is a covariance."""


def statistics(
    call: np.ndarray, suspicion: np.ndarray, truth: np.ndarray
) -> dict[Measure, Statistic]:
    """The measures that these cases allow."""
    found: dict[Measure, Statistic | None] = {
        "sensitivity": _share(call == 1, present(call) & (truth == 1)),
        "specificity": _share(call == 0, present(call) & (truth == 0)),
        "auc": _auc(suspicion, truth),
    }
    return {measure: statistic for measure, statistic in found.items() if statistic}


def estimates(found: dict[Measure, Statistic], truth: np.ndarray) -> dict[Measure, Estimate]:
    return {
        measure: _estimate(measure, found[measure])
        if measure in found
        else Estimate(note=why_none(measure, truth))
        for measure in MEASURES
    }


def why_none(measure: Measure, truth: np.ndarray) -> str:
    if not present(truth).any():
        return "No truth was given."
    needed = {"sensitivity": "a COVID case", "specificity": "a non-COVID case"}
    return f"{MEASURES[measure]} needs answers on {needed.get(measure, 'cases of both kinds')}."


def _share(is_right: np.ndarray, used: np.ndarray) -> Statistic | None:
    count = int(used.sum())
    if not count:
        return None
    value = float(is_right[used].mean())
    return _statistic(value, used, count, (is_right - value) / max(count - 1, 1))


def _auc(suspicion: np.ndarray, truth: np.ndarray) -> Statistic | None:
    """The Mann-Whitney area, from each case's standing among the other class."""
    used = present(suspicion) & present(truth)
    ill, well = used & (truth == 1), used & (truth == 0)
    if not ill.any() or not well.any():
        return None
    others_below = np.zeros(len(truth))
    others_below[used] = rankdata(suspicion[used])
    for group in (ill, well):
        others_below[group] -= rankdata(suspicion[group])
    standing = np.where(ill, others_below / well.sum(), 1 - others_below / ill.sum())
    value = float(standing[ill].mean())
    class_size = np.where(ill, ill.sum(), well.sum())
    shift = (standing - value) / np.maximum(class_size - 1, 1)
    return _statistic(value, used, int(class_size[used].min()), shift)


def _statistic(value: float, used: np.ndarray, smallest_class: int, shift: np.ndarray) -> Statistic:
    """`shift` is how far the value falls when a case is left out."""
    return Statistic(value, used, smallest_class, shift * used * np.sqrt(1 - 1 / used.sum()))


def _estimate(measure: Measure, statistic: Statistic) -> Estimate:
    value, cases = statistic.value, int(statistic.used.sum())
    variance = float(statistic.influence @ statistic.influence)
    if measure == "auc" and variance > NO_SPREAD and statistic.smallest_class > 1:
        half = half_width(variance) / (value * (1 - value))
        low, high = expit(logit(value) + np.array([-half, half]))
    else:
        # An AUC varies no more than a share of its smaller class does, so this covers it too.
        count = statistic.smallest_class
        low, high = proportion_confint(value * count, count, 1 - CONFIDENCE, "wilson")
    return Estimate(value, (min(float(low), value), max(float(high), value)), cases)
