"""Whether a new model is better than the one it started from, on the same held-back patients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from covfuse.model.bundle.schema import Figure
from train.credits import SCORED_ONLY
from train.data.sample import Sample
from train.data.study import patients_as_studies
from train.evaluation.cohorts import Cohort
from train.evaluation.figures.counting import counted
from train.evaluation.figures.intervals import Statistic, patient_interval
from train.evaluation.metrics import auc_by_weights, ratio
from train.evaluation.outcomes import predict_samples
from train.evaluation.study_outcomes import predict_studies

if TYPE_CHECKING:
    from covfuse.model.model import Model

GROUP = "Against the starting model, on the same held-back patients"
MIN_PATIENTS_A_CLASS = 10

Conclusion = Literal["better", "worse", "level", "too few"]


@dataclass(frozen=True)
class Comparison:
    conclusion: Conclusion
    summary: str
    figures: list[Figure]


def patients_by_class(cohort: Cohort) -> tuple[int, int]:
    """How many patients have a COVID label, and how many a non-COVID one."""
    covid, clear = ({each.patient for each in cohort.of_class(kind)} for kind in (True, False))
    return len(covid), len(clear)


def compare(start: Cohort, new: Cohort, *, same_ranking: bool = False) -> Comparison:
    """The cohorts hold the same cases in the same order. Recalibration has the `same_ranking`."""
    start, new = (replace(each, outcomes=each.labelled) for each in (start, new))
    covid, clear = patients_by_class(new)
    too_few = (
        f"The held-back set is too small to tell whether this helped: it has {covid} COVID and "
        f"{clear} non-COVID patients, and it takes {MIN_PATIENTS_A_CLASS} of each."
    )
    if not (covid and clear):
        return Comparison("too few", too_few, [])
    measures = ({} if same_ranking else {"AUC": _auc}) | {"Balanced accuracy": _balanced_accuracy}
    rows = {name: _figures(name, measure, start, new) for name, measure in measures.items()}
    figures = [figure for row in rows.values() for figure in row]
    changes = " ".join(
        f"{name} went from {old.value:.2f} to {now.value:.2f}."
        for name, (old, now, _) in rows.items()
    )
    gains = [gain for *_, gain in rows.values()]
    if min(covid, clear) < MIN_PATIENTS_A_CLASS:
        worse = " On these few, the new model is worse." * any(gain.value < 0 for gain in gains)
        return Comparison("too few", f"{too_few}{worse} {changes}", figures)
    intervals = [gain.interval or (gain.value, gain.value) for gain in gains]
    if any(high < 0 for _, high in intervals):
        return Comparison("worse", f"The new model is worse. {changes}", figures)
    if any(low > 0 for low, _ in intervals):
        return Comparison("better", f"The new model is better. {changes}", figures)
    level = "The new model is not clearly better or worse: the change could be chance."
    return Comparison("level", f"{level} {changes}", figures)


def compare_models(start: "Model", new: "Model", held_back: Sequence[Sample]) -> Comparison:
    """By series verdict where most of the slices come from labelled studies, else by slice."""
    derived = [sample for sample in held_back if sample.patient_is_covid is not None]

    def scored(model: "Model") -> Cohort:
        if len(derived) > len(held_back) / 2:
            return Cohort("", predict_studies(model, patients_as_studies(derived)), "studies")
        return Cohort("", predict_samples(model, [s for s in held_back if s.can_be_tested_on]))

    comparison = compare(scored(start), scored(new))
    learnt = {each.name for each in start.info.data if each.use != SCORED_ONLY}
    if shared := sorted(learnt & {sample.source for sample in held_back}):
        caveat = f"The starting model has learnt from {', '.join(shared)}, which may favour it."
        return replace(comparison, summary=f"{comparison.summary} {caveat}")
    return comparison


def advice(comparison: Comparison | None, bundle: Path) -> str:
    """A run's last words. They recommend the new bundle only where it has earned that."""
    use = f"covfuse --model {bundle}"
    if comparison is None:
        return f"Use it with: {use}"
    if comparison.conclusion == "better":
        return f"{comparison.summary}\nUse it with: {use}"
    return f"{comparison.summary}\nKeep the starting model. To look at the new one, run: {use}"


def _figures(
    name: str, measure: Callable[[Cohort], Statistic], start: Cohort, new: Cohort
) -> list[Figure]:
    """The starting model's, the new one's, and the change, which resamples both together."""
    old, now = measure(start), measure(new)
    statistics = {
        "starting model": old,
        "new model": now,
        "change": lambda weights: now(weights) - old(weights),
    }
    return [
        Figure(
            group=GROUP,
            measure=f"{name}, {which}",
            value=statistic(np.ones(len(new.outcomes))),
            unit="number",
            interval=patient_interval(statistic, [each.patient for each in new.outcomes]),
            basis=counted(new.outcomes, new.noun),
        )
        for which, statistic in statistics.items()
    ]


def _auc(cohort: Cohort) -> Statistic:
    """A refusal scores 0.5, so that both models answer for every case."""
    p_covid = [0.5 if each.p_covid is None else each.p_covid for each in cohort.outcomes]
    return auc_by_weights(_labels(cohort), np.array(p_covid))


def _balanced_accuracy(cohort: Cohort) -> Statistic:
    """The mean over both classes. Giving no verdict is half right, as tossing a coin would be."""
    labels = _labels(cohort)
    marks = np.array([e.is_right if e.is_decided else 0.5 for e in cohort.outcomes], float)
    return lambda weights: (
        sum(ratio(weights[own] @ marks[own], weights[own].sum()) for own in (labels, ~labels)) / 2
    )


def _labels(cohort: Cohort) -> np.ndarray:
    return np.array([each.is_covid for each in cohort.outcomes], bool)
