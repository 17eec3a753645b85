"""What only slices show: their maps, each backbone's score, and refusals."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from covfuse.model.bundle.schema import Figure
from covfuse.model.prediction import BACKBONE_TITLES
from train.evaluation.cohorts import Cohort
from train.evaluation.figures.counting import number, share
from train.evaluation.metrics import auc_by_weights
from train.evaluation.outcomes import Outcome


def backbone_figures(group: str, cohort: Cohort[Outcome]) -> list[Figure]:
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
        for figure in number(group, f"AUC, {title}", cohort, auc_by_weights(cohort.labels, p_covid))
    ]


def map_figures(group: str, cohort: Cohort[Outcome]) -> list[Figure]:
    figures = []
    for name, title in BACKBONE_TITLES.items():
        figures += share(
            group,
            cohort.titled(f"{title} map peaks inside a lesion"),
            [each for each in cohort.scored if each.has_lesion],
            partial(lambda name, each: each.peak_in_lesion[name], name),
            "scored slices with a lesion",
        )
    clear = [each for each in cohort.scored if each.severity == 0 or each.has_lesion is False]
    called = [each for each in cohort.scored if each.verdict == "COVID"]
    for what, among, noun in (
        ("clear lungs", clear, "scored clear slices"),
        ("COVID verdicts", called, "COVID verdicts"),
    ):
        measure = cohort.titled(f"{what} with no visible heat")
        figures += share(group, measure, among, lambda each: not each.shows_heat, noun)
    return figures


def refusal_figures(group: str, cohort: Cohort[Outcome]) -> list[Figure]:
    def refused(what: str, among: Sequence[Outcome]) -> list[Figure]:
        measure = cohort.titled(f"{what} slices refused")
        return share(group, measure, among, lambda each: each.verdict == "refused")

    covid = cohort.of_class(True)
    figures = refused("labelled", cohort.labelled)
    # Refusing the sickest would flatter every other figure.
    if len(covid) < len(cohort.labelled) and len(cohort.scored) < len(cohort.labelled):
        figures += refused("COVID", covid)
    return figures + refused("no-lung", [each for each in cohort.outcomes if each.is_covid is None])
