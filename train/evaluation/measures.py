"""Turns a cohort's outcomes into figures, each with its interval and its counts."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from covfuse.model.bundle.schema import Figure
from covfuse.model.prediction import BACKBONE_TITLES
from train.evaluation.bootstrap import (
    Interval,
    Statistic,
    centred_interval,
    patient_interval,
    share_interval,
)
from train.evaluation.cohorts import Cohort, severity
from train.evaluation.metrics import Confusion, auc_by_weights, calibration_error
from train.evaluation.outcomes import Outcome


def share(
    group: str,
    measure: str,
    among: Sequence[Outcome],
    is_hit: Callable[[Outcome], object],
    noun: str = "slices",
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
        basis=f"{hits.sum()} of {len(among)} {noun}, {_patients(among)}",
    )
    return [figure]


def headline_figures(group: str, cohort: Cohort) -> list[Figure]:
    """How well the probability ranks and calls, and how far its verdicts can be trusted."""
    return auc_figures(group, cohort) + decision_figures(group, cohort)


def auc_figures(group: str, cohort: Cohort) -> list[Figure]:
    if not cohort.has_both_classes:
        return []
    return _number(group, "AUC", cohort, auc_by_weights(cohort.labels, cohort.p_covid))


def brief_figures(group: str, cohort: Cohort) -> list[Figure]:
    return auc_figures(group, cohort) + _accuracy(group, cohort)


def decision_figures(group: str, cohort: Cohort) -> list[Figure]:
    """The headline figures that depend on the calibration and the thresholds."""
    name, labelled, scored = cohort.name, cohort.labelled, cohort.scored
    figures = _accuracy(group, cohort)
    if len(scored) < len(labelled):
        figures += share(group, f"{name}: accuracy, refusals as wrong", labelled, _is_right)
    figures += share(
        group,
        f"{name}: right where it gives a verdict",
        [each for each in labelled if each.is_decided],
        lambda each: (each.verdict == "COVID") == each.sample.is_covid,
        "verdicts",
    )
    figures += share(group, f"{name}: gives a verdict", labelled, lambda each: each.is_decided)
    return figures + calibration_figures(group, cohort)


def calibration_figures(group: str, cohort: Cohort) -> list[Figure]:
    if not cohort.has_both_classes:
        return []
    error = partial(calibration_error, cohort.labels, cohort.p_covid)
    return _number(group, "calibration error", cohort, error, centred_interval)


def paper_figures(group: str, cohort: Cohort) -> list[Figure]:
    """The paper's seven metrics, calling COVID from 0.5 up."""
    scored, called = cohort.scored, cohort.p_covid >= 0.5
    figures = []
    for metric, among in (
        ("accuracy", scored),
        ("sensitivity", [each for each in scored if each.sample.is_covid]),
        ("specificity", [each for each in scored if not each.sample.is_covid]),
        ("precision", [each for each, is_called in zip(scored, called, strict=True) if is_called]),
    ):
        figures += share(group, f"{cohort.name}: {metric}", among, _is_right, "scored slices")

    def statistic(metric: str, weights: np.ndarray) -> float:
        return Confusion.of(cohort.labels, called, weights).metrics()[metric]

    for metric in ("F1", "MCC", "Kappa") if cohort.has_both_classes else ():
        figures += _number(group, metric, cohort, partial(statistic, metric))
    return figures


def backbone_figures(group: str, cohort: Cohort) -> list[Figure]:
    """Each backbone alone beside the fused model, on the same slices."""
    if not cohort.has_both_classes:
        return []
    scores = {
        f"{title} alone": np.array([each.backbone_p_covid[name] for each in cohort.scored])
        for name, title in BACKBONE_TITLES.items()
    }
    return [
        figure
        for title, p_covid in {**scores, "fused": cohort.p_covid}.items()
        for figure in _number(
            group, f"AUC, {title}", cohort, auc_by_weights(cohort.labels, p_covid)
        )
    ]


def peak_figures(group: str, cohort: Cohort) -> list[Figure]:
    figures = []
    for name, title in BACKBONE_TITLES.items():
        figures += share(
            group,
            f"{cohort.name}: {title} map peaks inside a lesion",
            [each for each in cohort.scored if each.has_lesion],
            partial(lambda name, each: each.peak_in_lesion[name], name),
            "scored slices with a lesion",
        )
    return figures


def clear_lung_figures(group: str, cohort: Cohort) -> list[Figure]:
    clear = [each for each in cohort.scored if severity(each) == 0 or each.has_lesion is False]
    measure = f"{cohort.name}: clear lungs with no visible heat"
    return share(group, measure, clear, lambda each: not each.shows_heat, "scored clear slices")


def unexplained_figures(group: str, cohort: Cohort) -> list[Figure]:
    called = [each for each in cohort.scored if each.verdict == "COVID"]
    measure = f"{cohort.name}: COVID verdicts with no visible heat"
    return share(group, measure, called, lambda each: not each.shows_heat, "COVID verdicts")


def false_positive_figures(group: str, cohort: Cohort) -> list[Figure]:
    return share(
        group,
        f"{cohort.name}: non-COVID slices called COVID",
        [each for each in cohort.scored if not each.sample.is_covid],
        lambda each: each.verdict == "COVID",
        "scored non-COVID slices",
    )


def verdict_figures(group: str, cohort: Cohort) -> list[Figure]:
    """Both kinds of wrong verdict."""
    missed = share(
        group,
        f"{cohort.name}: COVID slices called non-COVID",
        [each for each in cohort.scored if each.sample.is_covid],
        lambda each: each.verdict == "non-COVID",
        "scored COVID slices",
    )
    return missed + false_positive_figures(group, cohort)


def refusal_figures(group: str, cohort: Cohort) -> list[Figure]:
    def is_refused(outcome: Outcome) -> bool:
        return outcome.verdict == "refused"

    lungless = [each for each in cohort.outcomes if each.sample.is_covid is None]
    covid = [each for each in cohort.outcomes if each.sample.is_covid]
    figures = share(group, f"{cohort.name}: labelled slices refused", cohort.labelled, is_refused)
    # Refusing the sickest would flatter every other figure.
    if len(covid) < len(cohort.labelled) and len(cohort.scored) < len(cohort.labelled):
        figures += share(group, f"{cohort.name}: COVID slices refused", covid, is_refused)
    return figures + share(group, f"{cohort.name}: no-lung slices refused", lungless, is_refused)


def _accuracy(group: str, cohort: Cohort) -> list[Figure]:
    return share(
        group, f"{cohort.name}: accuracy at 0.5", cohort.scored, _is_right, "scored slices"
    )


def _is_right(outcome: Outcome) -> bool:
    return outcome.p_covid is not None and (outcome.p_covid >= 0.5) == outcome.sample.is_covid


def _number(
    group: str,
    measure: str,
    cohort: Cohort,
    statistic: Statistic,
    interval: Callable[[Statistic, Sequence[str]], Interval | None] = patient_interval,
) -> list[Figure]:
    value = statistic(np.ones(len(cohort.scored)))
    if math.isnan(value):
        return []
    covid, refused = cohort.labels.sum(), len(cohort.labelled) - len(cohort.scored)
    figure = Figure(
        group=group,
        measure=f"{cohort.name}: {measure}",
        value=value,
        unit="number",
        interval=interval(statistic, [each.patient for each in cohort.scored]),
        basis=f"{covid} COVID and {len(cohort.scored) - covid} non-COVID slices, "
        f"{_patients(cohort.scored)}" + (f"; {refused} more refused" if refused else ""),
    )
    return [figure]


def _patients(outcomes: Sequence[Outcome]) -> str:
    count = len({each.patient for each in outcomes})
    plural = "" if count == 1 else "s"
    if all(each.sample.block is None for each in outcomes):
        return f"{count} patient{plural}"
    if any(each.sample.block is None for each in outcomes):
        return f"{count} patients or runs of files"
    return f"{count} run{plural} of files (no patient IDs)"
