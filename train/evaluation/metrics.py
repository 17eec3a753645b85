"""Measures of a two-class result. Weights say how many times each slice counts."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Confusion:
    covid_right: float
    covid_missed: float
    clear_right: float
    clear_wrong: float

    @classmethod
    def of(
        cls, labels: ArrayLike, called_covid: ArrayLike, weights: np.ndarray | None = None
    ) -> "Confusion":
        cells = 2 * np.asarray(labels, int) + np.asarray(called_covid, int)
        tn, fp, fn, tp = np.bincount(cells, weights, minlength=4).tolist()
        return cls(tp, fn, tn, fp)

    def metrics(self) -> dict[str, float]:
        """The paper's seven. One that is undefined, as with a single class, is NaN."""
        tp, fn, tn, fp = self.covid_right, self.covid_missed, self.clear_right, self.clear_wrong
        covid, clear, called, cleared = tp + fn, tn + fp, tp + fp, tn + fn
        return {
            "Accuracy": ratio(tp + tn, covid + clear),
            "Sensitivity": ratio(tp, covid),
            "Specificity": ratio(tn, clear),
            "Precision": ratio(tp, called),
            "F1": ratio(2 * tp, covid + called),
            "MCC": ratio(tp * tn - fp * fn, math.sqrt(covid * clear * called * cleared)),
            "Kappa": ratio(2 * (tp * tn - fp * fn), called * clear + covid * cleared),
        }


def auc(labels: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The chance that a COVID case outscores a non-COVID one, a tie counting half."""
    return auc_by_weights(labels, scores)(np.ones(len(labels)) if weights is None else weights)


def auc_by_weights(labels: np.ndarray, scores: np.ndarray) -> Callable[[np.ndarray], float]:
    """Sorts once for a whole bootstrap. scikit-learn would sort and check its input each time."""
    values, ranks = np.unique(scores, return_inverse=True)
    cells = ranks + len(values) * labels

    def area(weights: np.ndarray) -> float:
        clear, covid = np.bincount(cells, weights, 2 * len(values)).reshape(2, -1)
        return ratio(covid @ (clear.cumsum() - clear / 2), covid.sum() * clear.sum())

    return area


def reliability(
    labels: np.ndarray, p_covid: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each tenth of probability in use: its mean, the share that is COVID, and the count."""
    weights = np.ones(len(labels)) if weights is None else weights
    bins = np.minimum(p_covid * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    count, stated, covid = (np.bincount(bins, weights * each) for each in (1, p_covid, labels))
    used = count > 0
    return stated[used] / count[used], covid[used] / count[used], count[used]


def calibration_error(
    labels: np.ndarray, p_covid: np.ndarray, weights: np.ndarray | None = None
) -> float:
    """The expected gap between the stated probability and the share that is COVID."""
    stated, observed, count = reliability(labels, p_covid, weights)
    return ratio(count @ np.abs(stated - observed), count.sum())


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan
