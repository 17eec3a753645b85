"""The two kinds of figure: a share of some outcomes, and a statistic of a cohort's scores."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from covfuse.model.bundle.schema import Figure
from train.evaluation.cohorts import Cohort
from train.evaluation.figures.intervals import Interval, Statistic, patient_interval, share_interval
from train.evaluation.outcomes import Scored

Counted = TypeVar("Counted", bound=Scored)


def share(
    group: str,
    measure: str,
    among: Sequence[Counted],
    is_hit: Callable[[Counted], object],
    noun: str = "slices",
    *remarks: str,
) -> list[Figure]:
    """One figure, or none where there is nothing to count."""
    if not among:
        return []
    hits = np.array([bool(is_hit(each)) for each in among])
    figure = Figure(
        group=group,
        measure=measure,
        value=hits.mean(),
        unit="share",
        interval=share_interval(hits, [each.patient for each in among]),
        basis="; ".join(filter(None, [f"{hits.sum()} of {counted(among, noun)}", *remarks])),
    )
    return [figure]


def verdict_share(
    group: str, measure: str, among: Sequence[Scored], verdict: str, noun: str, remark: str = ""
) -> list[Figure]:
    """The share given one verdict, out of all, the refused included."""
    return share(group, measure, among, lambda each: each.verdict == verdict, noun, remark)


def right_share(
    group: str, measure: str, among: Sequence[Scored], noun: str, remark: str = ""
) -> list[Figure]:
    """The share whose verdict is their label, with the count of each other verdict."""
    others = Counter(each.verdict for each in among if not each.is_right)
    rest = ", ".join(f"{count} {other}" for other, count in others.most_common())
    return share(group, measure, among, lambda each: each.is_right, noun, rest, remark)


def number(
    group: str,
    measure: str,
    cohort: Cohort,
    statistic: Statistic,
    interval: Callable[[Statistic, Sequence[str]], Interval | None] = patient_interval,
) -> list[Figure]:
    """A statistic of the scored outcomes, or no figure where it is undefined."""
    value = statistic(np.ones(len(cohort.scored)))
    if math.isnan(value):
        return []
    covid, refused = cohort.labels.sum(), len(cohort.labelled) - len(cohort.scored)
    figure = Figure(
        group=group,
        measure=cohort.titled(measure),
        value=value,
        unit="number",
        interval=interval(statistic, [each.patient for each in cohort.scored]),
        basis=f"{covid} COVID and {len(cohort.scored) - covid} non-COVID {cohort.noun}, "
        f"{patients(cohort.scored)}" + (f"; {refused} more refused" if refused else ""),
    )
    return [figure]


def counted(outcomes: Sequence[Scored], noun: str) -> str:
    """How many there are and, where that is fewer, how many patients."""
    each_a_patient = len({e.patient for e in outcomes if e.has_patient_id}) == len(outcomes)
    return f"{len(outcomes)} {noun}" + ("" if each_a_patient else f", {patients(outcomes)}")


def patients(outcomes: Sequence[Scored]) -> str:
    count = len({each.patient for each in outcomes})
    plural = "" if count == 1 else "s"
    if all(each.has_patient_id for each in outcomes):
        return f"{count} patient{plural}"
    if any(each.has_patient_id for each in outcomes):
        return f"{count} patients or runs of files"
    return f"{count} run{plural} of files (no patient IDs)"
