"""The model's lung and opacity masks against the marked ones."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from covfuse.model.bundle.schema import Figure
from train.data.masks import MaskKind
from train.evaluation.cohorts import Cohort
from train.evaluation.figures.counting import counted, patients
from train.evaluation.figures.intervals import patient_interval
from train.evaluation.metrics import ratio
from train.evaluation.outcomes import Overlap, Scored

MASK_TITLES: dict[MaskKind, str] = {"lesion_mask": "opacity", "lung_mask": "lung"}


def dice_figures(group: str, cohort: Cohort, only: MaskKind | None = None) -> list[Figure]:
    """Pooled over all pixels, so clear slices count, and a refused slice is a miss."""
    figures = []
    for kind, among in _with_masks(cohort).items():
        if only not in (None, kind):
            continue
        overlaps = [each.overlaps[kind] for each in among]
        clear = sum(not each.marked for each in overlaps)
        figure = _pooled_ratio(
            [2 * each.both for each in overlaps],
            [each.found + each.marked for each in overlaps],
            [each.patient for each in among],
        )
        figures.append(
            figure(
                group=group,
                measure=cohort.titled(f"{MASK_TITLES[kind]} Dice"),
                unit="number",
                basis=counted(among, cohort.noun) + f"; {clear} with nothing marked" * bool(clear),
            )
        )
    return figures


def volume_figures(group: str, cohort: Cohort) -> list[Figure]:
    """Each patient's error, summed whatever its sign, as a share of all that was marked."""
    figures = []
    for kind, among in _with_masks(cohort).items():
        totals: dict[str, Overlap] = defaultdict(Overlap)
        for each in among:
            totals[each.patient] += each.overlaps[kind]
        errors = [abs(each.found - each.marked) for each in totals.values()]
        figure = _pooled_ratio(errors, [each.marked for each in totals.values()], list(totals))
        whole = sum(totals.values(), Overlap())
        figures.append(
            figure(
                group=group,
                measure=cohort.titled(f"{MASK_TITLES[kind]} volume error"),
                unit="share",
                basis=f"{patients(among)}; in all it finds {whole.found / whole.marked:.0%} "
                "of the marked volume",
            )
        )
    return figures


def _with_masks(cohort: Cohort) -> dict[MaskKind, Sequence[Scored]]:
    """Only the kinds of which something is marked."""
    given = {k: [each for each in cohort.outcomes if k in each.overlaps] for k in MASK_TITLES}
    return {k: among for k, among in given.items() if any(e.overlaps[k].marked for e in among)}


def _pooled_ratio(
    parts: Sequence[int], wholes: Sequence[int], patient_of: Sequence[str]
) -> Callable[..., Figure]:
    columns = np.array([parts, wholes], float)

    def statistic(weights: np.ndarray) -> float:
        return ratio(*columns @ weights)

    interval = patient_interval(statistic, patient_of)
    return partial(Figure, value=statistic(np.ones(len(parts))), interval=interval)
