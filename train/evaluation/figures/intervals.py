"""95% intervals that treat patients, not slices, as the independent draws."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import stdtrit
from statsmodels.stats.proportion import proportion_confint

RESAMPLES = 1000
MIN_PATIENTS = 5
NO_SPREAD = 1e-12

Interval = tuple[float, float]
Statistic = Callable[[np.ndarray], float]
"""Takes how many times each slice counts."""


def patient_interval(statistic: Statistic, patients: Sequence[str]) -> Interval | None:
    """The percentile bootstrap. None where too few patients, or no spread, would mislead."""
    if len(set(patients)) < MIN_PATIENTS:
        return None
    values = _resampled(statistic, patients)
    # A class that rests on two or three patients is missing from many resamples.
    if np.isnan(values).mean() > 0.01:
        return None
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return (float(low), float(high)) if high - low > NO_SPREAD else None


def centred_interval(statistic: Statistic, patients: Sequence[str]) -> Interval | None:
    """For an absolute error, which resampling inflates: the same width, about the estimate."""
    interval = patient_interval(statistic, patients)
    if interval is None:
        return None
    value, reach = statistic(np.ones(len(patients))), (interval[1] - interval[0]) / 2
    return max(value - reach, 0.0), min(value + reach, 1.0)


def share_interval(hits: np.ndarray, patients: Sequence[str]) -> Interval | None:
    """The exact binomial interval, on as many independent slices as would vary this much.

    This is Korn and Graubard's interval. Percentiles are too narrow near 0 or 1 on few patients.
    """
    count, share = len(set(patients)), hits.mean()
    effective = float(count)  # With one slice each, or no spread, each patient counts once.
    if count < len(hits):
        if count < MIN_PATIENTS:
            return None
        variance = _resampled(lambda weights: weights @ hits / weights.sum(), patients).var()
        if variance > NO_SPREAD:
            few_patients = (stdtrit(len(hits) - 1, 0.975) / stdtrit(count - 1, 0.975)) ** 2
            effective = min(share * (1 - share) / variance, len(hits)) * few_patients
    low, high = proportion_confint(share * effective, effective, method="beta")
    return float(low), float(high)


def _resampled(statistic: Statistic, patients: Sequence[str]) -> np.ndarray:
    names, patient_of = np.unique(patients, return_inverse=True)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(names), size=len(names)) for _ in range(RESAMPLES))
    return np.array([statistic(np.bincount(d, minlength=len(names))[patient_of]) for d in draws])
