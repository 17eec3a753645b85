"""What the slices show together: where the lungs end, and whether the header's sides are right."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from covfuse.model.prediction import Prediction, Refusal
from covfuse.model.series_cover import MASK_SHAPE, Cover
from covfuse.scans.frame import GeometryDoubt
from covfuse.scans.series import Series

APEX_WIDER = 1.1
"""Lungs that are this much wider near the first slice than near the last lie base first."""


def with_believed_sides(
    series: Series, slices: Sequence[Prediction], cover: Cover | None
) -> Series:
    """The series, with a doubt and a note if its anatomy does not lie as it is hung."""
    turned = [bool(each.quarter_turns) for each in slices if each.p_covid is not None]
    is_oriented = series.frames[0].is_oriented
    is_turned = 2 * sum(turned) > len(turned)
    is_wrong = is_turned or (is_oriented and cover is not None and _is_base_first(slices, cover))
    if series.geometry_doubt or not is_wrong:
        return series
    doubt = GeometryDoubt.AGAINST_ANATOMY if is_oriented else GeometryDoubt.UNSTATED
    frames = tuple(frame.doubted(doubt) for frame in series.frames)
    return replace(series, frames=frames, notes=(doubt.value, *series.notes))


def _is_base_first(slices: Sequence[Prediction], cover: Cover) -> bool:
    """By how far the lungs reach from the midline, which one missing lung doesn't change."""
    if not cover.is_whole:
        return False
    volume = np.cumsum(cover.lung_volume.sum(axis=1))
    columns = []
    for index in np.searchsorted(volume, np.array([0.04, 0.5, 0.96]) * volume[-1]):
        heat = slices[index].heat
        if heat is None or not (mask := heat.lung_mask(MASK_SHAPE)).any():
            return False
        columns.append(np.flatnonzero(mask.any(axis=0))[[0, -1]])
    first, _, last = (np.abs(ends - columns[1].mean()).max() for ends in columns)
    return bool(first > APEX_WIDER * last)


def in_their_places(slices: Sequence[Prediction], cover: Cover) -> tuple[Prediction, ...]:
    """In a chest, a slice without a score is past the lungs or a hole in them, never an X-ray."""
    first, last = np.flatnonzero(cover.votes)[[0, -1]]

    def placed(index: int, each: Prediction) -> Prediction:
        if not each.refusal or each.refusal_detail or each.refusal.is_of_the_export:
            return each
        is_inside = first < index < last
        return replace(each, refusal=Refusal.NO_LUNG_IN_CHEST if is_inside else Refusal.NO_LUNG)

    return tuple(placed(index, each) for index, each in enumerate(slices))
