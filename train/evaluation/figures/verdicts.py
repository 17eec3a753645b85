"""How well probabilities rank and verdicts decide, for slices or studies alike."""

from functools import partial

import numpy as np

from covfuse.model.bundle.schema import Figure
from train.evaluation.cohorts import Cohort
from train.evaluation.figures.counting import number, share
from train.evaluation.figures.intervals import centred_interval
from train.evaluation.metrics import Confusion, auc_by_weights, calibration_error
from train.evaluation.outcomes import Scored


def headline_figures(group: str, cohort: Cohort) -> list[Figure]:
    return auc_figures(group, cohort) + decision_figures(group, cohort)


def auc_figures(group: str, cohort: Cohort) -> list[Figure]:
    if not cohort.has_both_classes:
        return []
    return number(group, "AUC", cohort, auc_by_weights(cohort.labels, cohort.p_covid))


def decision_figures(group: str, cohort: Cohort) -> list[Figure]:
    """The headline figures that depend on the calibration and the thresholds."""
    figures = accuracy_figures(group, cohort)
    if len(cohort.scored) < len(cohort.labelled):
        measure = cohort.titled("accuracy, refusals as wrong")
        figures += share(group, measure, cohort.labelled, _is_right_at_half, cohort.noun)
    return figures + decided_figures(group, cohort) + calibration_figures(group, cohort)


def accuracy_figures(group: str, cohort: Cohort) -> list[Figure]:
    measure = cohort.titled("accuracy at 0.5")
    return share(group, measure, cohort.scored, _is_right_at_half, f"scored {cohort.noun}")


def decided_figures(group: str, cohort: Cohort) -> list[Figure]:
    decided = [each for each in cohort.labelled if each.is_decided]
    right, gives = map(cohort.titled, ("right where it gives a verdict", "gives a verdict"))
    return [
        *share(group, right, decided, lambda each: each.is_right, "verdicts"),
        *share(group, gives, cohort.labelled, lambda each: each.is_decided, cohort.noun),
    ]


def calibration_figures(group: str, cohort: Cohort) -> list[Figure]:
    if not cohort.has_both_classes:
        return []
    error = partial(calibration_error, cohort.labels, cohort.p_covid)
    return number(group, "calibration error", cohort, error, centred_interval)


def wrong_verdict_figures(group: str, cohort: Cohort) -> list[Figure]:
    figures = []
    for is_covid, label, other in ((True, "COVID", "non-COVID"), (False, "non-COVID", "COVID")):
        figures += share(
            group,
            cohort.titled(f"{label} {cohort.noun} called {other}"),
            [each for each in cohort.scored if each.is_covid is is_covid],
            lambda each: each.is_wrong,
            f"scored {label} {cohort.noun}",
        )
    return figures


def paper_figures(group: str, cohort: Cohort) -> list[Figure]:
    """The paper's seven metrics, calling COVID from 0.5 up."""
    scored, called = cohort.scored, cohort.p_covid >= 0.5
    figures = []
    for metric, among in (
        ("accuracy", scored),
        ("sensitivity", [each for each in scored if each.is_covid]),
        ("specificity", [each for each in scored if not each.is_covid]),
        ("precision", [each for each, is_called in zip(scored, called, strict=True) if is_called]),
    ):
        figures += share(
            group, cohort.titled(metric), among, _is_right_at_half, f"scored {cohort.noun}"
        )

    def statistic(metric: str, weights: np.ndarray) -> float:
        return Confusion.of(cohort.labels, called, weights).metrics()[metric]

    for metric in ("F1", "MCC", "Kappa") if cohort.has_both_classes else ():
        figures += number(group, metric, cohort, partial(statistic, metric))
    return figures


def _is_right_at_half(outcome: Scored) -> bool:
    return outcome.p_covid is not None and (outcome.p_covid >= 0.5) == outcome.is_covid
