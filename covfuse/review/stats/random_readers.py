"""Means over readers, with readers and cases both random.

This is the Obuchowski-Rockette model, with jackknife covariances and Hillis's degrees of freedom.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from covfuse.review.stats.accuracy import Statistic
from covfuse.review.stats.estimate import NO_SPREAD, Estimate, clipped, half_width

_TOO_FEW = "A mean over readers needs a reader with at least two cases of each kind it measures."


@dataclass(frozen=True)
class Mean(Estimate):
    readers: int = 0
    standard_error: float | None = None
    degrees_of_freedom: float | None = None
    """None where the interval is the normal one."""


@dataclass(frozen=True)
class Change:
    """On the cases that a reader answered in both phases."""

    before: float | None
    after: float | None
    difference: Mean
    p_value: float | None
    """Two-sided, for no change."""


def mean_over_readers(statistics: Sequence[Statistic], lowest: float = 0) -> Mean:
    statistics = [statistic for statistic in statistics if statistic.smallest_class > 1]
    if not statistics:
        return Mean(note=_TOO_FEW)
    count = len(statistics)
    values = np.array([statistic.value for statistic in statistics])
    influences = np.array([statistic.influence for statistic in statistics])
    covariance = influences @ influences.T
    value, cases = float(values.mean()), int(np.any([f.used for f in statistics], axis=0).sum())

    note, freedom = None, None
    if count == 1:
        variance = float(covariance[0, 0])
        note = "With one reader, the interval allows for other cases but not for other readers."
    else:
        between_readers = float(values.var(ddof=1)) / count
        shared_cases = float(covariance[~np.eye(count, dtype=bool)].mean())
        variance = between_readers + max(shared_cases, 0)
        if between_readers > NO_SPREAD:
            freedom = (count - 1) * (variance / between_readers) ** 2
    if variance <= NO_SPREAD:
        return Mean(value, None, cases, "The answers vary too little to give an interval.", count)
    interval = clipped(value, half_width(variance, freedom or np.inf), lowest)
    return Mean(value, interval, cases, note, count, variance**0.5, freedom)


def change_over_readers(pairs: Sequence[tuple[Statistic, Statistic]]) -> Change:
    """Each pair is one reader before and after, on the same cases."""
    pairs = [pair for pair in pairs if pair[0].smallest_class > 1]
    if not pairs:
        return Change(None, None, Mean(note=_TOO_FEW), None)
    differences = [
        Statistic(
            new.value - old.value, old.used, old.smallest_class, new.influence - old.influence
        )
        for old, new in pairs
    ]
    mean = mean_over_readers(differences, lowest=-1)
    before, after = np.mean([(old.value, new.value) for old, new in pairs], axis=0).tolist()
    p_value = None
    if mean.standard_error:
        t = abs(after - before) / mean.standard_error
        p_value = float(2 * stats.t.sf(t, mean.degrees_of_freedom or np.inf))
    return Change(before, after, mean, p_value)
