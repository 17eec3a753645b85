"""Fits probabilities and verdict thresholds to held-back slices."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit

from covfuse.errors import InputError
from covfuse.model.bundle.schema import Calibration, Thresholds

AIM_RIGHT = 0.95
MIN_DECIDED = 0.80
MIN_MARGIN_PERCENT = 10
MIN_SLOPE = 1e-3
"""A calibration may flatten the score, but never turn it round: the maps explain that score."""


def fit_calibration(
    logits: ArrayLike, labels: ArrayLike, weights: ArrayLike | None = None
) -> Calibration:
    """Platt scaling. His softened targets keep the slope finite where the classes separate."""
    logits, labels, weights = _checked(logits, labels, weights)
    covid, clear = labels.sum(), (~labels).sum()
    targets = np.where(labels, (covid + 1) / (covid + 2), 1 / (clear + 2))
    centre, scale = logits.mean(), max(logits.std(), 1e-6)
    design = np.stack([(logits - centre) / scale, np.ones_like(logits)], axis=1)

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        z = design @ line
        return weights @ (np.logaddexp(0, z) - targets * z), weights * (expit(z) - targets) @ design

    bounds = [(MIN_SLOPE * min(scale, 1), None), (None, None)]
    slope, intercept = minimize(loss, [min(scale, 1), 0.0], jac=True, bounds=bounds, tol=1e-12).x
    return Calibration(slope=slope / scale, intercept=intercept - slope * centre / scale)


def fit_thresholds(
    p_covid: ArrayLike, labels: ArrayLike, weights: ArrayLike | None = None
) -> Thresholds:
    """The narrowest band, from 0.4 to 0.6 up, outside which 95% of verdicts are right.

    The band stops widening before it leaves fewer than 80% decided, so the aim can be missed.
    It is symmetric, because calibrated probabilities equally far from 0.5 are equally often
    wrong, and one number is fitted more surely than two on a few hundred slices.
    """
    p_covid, labels, weights = _checked(p_covid, labels, weights)
    for margin in range(50):
        band = Thresholds(low=(50 - margin) / 100, high=(50 + margin) / 100)
        covid, clear = p_covid >= band.high, p_covid < band.low
        decided = weights[covid | clear].sum()
        if margin and decided < MIN_DECIDED - 1e-9:
            break
        chosen = band
        right = weights[covid & labels | clear & ~labels].sum() / decided
        # A few lucky slices must not get a coin toss, such as 0.51, called a verdict.
        if right >= AIM_RIGHT - 1e-9 and margin >= MIN_MARGIN_PERCENT:
            break
    return chosen


def _checked(
    scores: ArrayLike, labels: ArrayLike, weights: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    scores, labels = np.asarray(scores, float), np.asarray(labels, bool)
    weights = np.ones(len(scores)) if weights is None else np.asarray(weights, float)
    if not np.isfinite(scores).all():
        raise ValueError("Some scores are not finite numbers.")
    if not (weights[labels].sum() > 0 and weights[~labels].sum() > 0):
        raise InputError("Calibration needs both COVID and non-COVID slices that were scored.")
    return scores, labels, weights / weights.sum()
