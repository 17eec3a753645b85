"""The series verdict against each patient's label."""

import numpy as np

from covfuse.model.bundle.schema import Figure
from covfuse.scans.discovery.groups import grouped
from train.data.study import LABELS
from train.evaluation.cohorts import Cohort
from train.evaluation.figures.counting import patients, right_share, share, verdict_share
from train.evaluation.figures.intervals import share_interval
from train.evaluation.study_outcomes import StudyOutcome


def study_figures(group: str, cohort: Cohort[StudyOutcome]) -> list[Figure]:
    """Sensitivity and specificity count `uncertain` and `refused` as wrong."""
    covid, clear = cohort.of_class(True), cohort.of_class(False)
    decided = [each for each in cohort.outcomes if each.is_decided]
    return [
        *right_share(group, "sensitivity", covid, "COVID studies"),
        *right_share(group, "specificity", clear, "non-COVID studies"),
        *verdict_share(group, "COVID studies called non-COVID", covid, "non-COVID", "studies"),
        *verdict_share(group, "non-COVID studies called COVID", clear, "COVID", "studies"),
        *verdict_share(group, "left uncertain", cohort.outcomes, "uncertain", "studies"),
        *verdict_share(group, "refused", cohort.outcomes, "refused", "studies"),
        *share(group, "right where it gives a verdict", decided, lambda e: e.is_right, "verdicts"),
    ]


def diagnosis_figures(group: str, cohort: Cohort[StudyOutcome]) -> list[Figure]:
    """The share with the right verdict, the commonest diagnosis first."""
    if not any(each.study.diagnosis for each in cohort.outcomes):
        return []
    kinds = grouped(cohort.outcomes, lambda each: (each.study.diagnosis.casefold(), each.is_covid))
    figures = []
    for among in sorted(kinds, key=len, reverse=True):
        label = LABELS[among[0].is_covid]
        measure = f"{among[0].study.diagnosis or 'no diagnosis'}: called {label}"
        figures += right_share(group, measure, among, f"{label} studies")
    return figures


def false_alarm_figures(group: str, measure: str, cohort: Cohort[StudyOutcome]) -> list[Figure]:
    """The slices that are called COVID in studies without it."""
    clear = cohort.of_class(False)
    slices = [
        (verdict == "COVID", each.patient)
        for each in clear
        for verdict, count in each.slice_verdicts.items()
        if verdict != "refused"
        for _ in range(count)
    ]
    if not slices:
        return []
    hits = np.array([is_hit for is_hit, _ in slices])
    figure = Figure(
        group=group,
        measure=measure,
        value=hits.mean(),
        unit="share",
        interval=share_interval(hits, [patient for _, patient in slices]),
        basis=f"{hits.sum()} of {len(hits)} scored slices, {patients(clear)}",
    )
    return [figure]
