"""Turns the slices' predictions into a verdict for the series.

Everything is measured in lung volume and millimetres, never in slices, so that thin and thick
reconstructions of one chest get one answer.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from covfuse.model.bundle.schema import Thresholds
from covfuse.model.prediction import Prediction, Refusal, Verdict
from covfuse.model.series_context import in_their_places, with_believed_sides
from covfuse.model.series_cover import Cover, measure_cover, name_slices
from covfuse.model.series_evidence import confirmed_other, confirmed_px
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.scans.series import Series

DECIDING_SHARE = 0.2
"""Without a learned rule, a series has the probability that this share of its lungs reaches."""
FOCUS_MM = 15
"""Two or more COVID slices over this length are more than noise."""
SHORTEST_MM, FEWEST_SLICES = 50, 5
"""Less lung than this gets no verdict either way."""
MOST_OPAQUE_TO_CLEAR = 1 / 3
"""Of the lungs. The backbones can take a nearly airless lung for collapse, whatever its cause."""
KEY_SLICES = 4
KEY_SLICES_APART_MM = 20


def judge_series(
    series: Series, predictions: Sequence[Prediction], thresholds: Thresholds
) -> SeriesPrediction:
    """`predictions` has one for each slice of `series`."""
    slices = tuple(predictions)
    faults = Counter(
        each.refusal for each in slices if each.refusal and each.refusal.is_of_the_export
    )
    scored = sum(each.p_covid is not None for each in slices)
    if len(slices) == 1:
        result = _as_its_slice(with_believed_sides(series, slices, None), slices[0])
    elif scored <= faults.total():  # the few that slipped through were saved the same way
        reason = _why_refused(slices, faults)
        result = SeriesPrediction(series, slices, "refused", None, reason, series.notes)
    else:
        series = with_believed_sides(series, slices, measure_cover(series, slices))
        cover = measure_cover(series, slices)  # its doubts name the sides that are believed
        result = _by_rule(series, in_their_places(slices, cover), cover, thresholds)
    if result.series.geometry_doubt:
        result = replace(result, right_affected_share=None, left_affected_share=None)
    return replace(result, thresholds=thresholds)


def _by_rule(
    series: Series, slices: tuple[Prediction, ...], cover: Cover, thresholds: Thresholds
) -> SeriesPrediction:
    by_slice = np.array([prediction.p_covid or 0 for prediction in slices]) * cover.votes
    is_positive = cover.votes & (by_slice >= thresholds.high)
    other_shares = np.array([prediction.other_opacity_share for prediction in slices])
    is_other = confirmed_other(slices, cover)
    volume = cover.lung_volume.sum(axis=1)
    if rule := thresholds.series:
        confirmed = confirmed_px(slices, cover)
        share = float(confirmed @ cover.height_mm / volume.sum())
        p_covid = float(rule.calibration.p_covid(rule.score(share)))
        is_positive &= confirmed > 0
        # Where nothing looks like COVID: other opacities, then the most lung.
        ranking = [volume, other_shares * is_other, confirmed]
    else:
        share, ranking = None, [by_slice]
        p_covid = float(
            np.quantile(by_slice, 1 - DECIDING_SHARE, weights=volume, method="inverted_cdf")
        )
    verdict, reason = _decide(thresholds.for_series.verdict(p_covid), is_positive, cover)
    right_share, left_share, both_share = _affected_shares(slices, cover)
    # A slice with a low probability is uncertain only because it is largely opaque.
    is_dense = (by_slice < thresholds.low) & [each.verdict == "uncertain" for each in slices]
    opaque_share = max(both_share or 0, volume[is_dense].sum() / volume.sum())
    if rule and verdict == "non-COVID" and opaque_share > MOST_OPAQUE_TO_CLEAR:
        verdict, reason = "uncertain", "Too much of the lung is opaque to tell the cause."
    return SeriesPrediction(
        series,
        slices,
        verdict,
        p_covid,
        reason,
        warnings=tuple(text for text in (*cover.doubts, *series.notes) if text != reason),
        key_slices=_key_slices(ranking, cover),
        right_affected_share=right_share,
        left_affected_share=left_share,
        has_other_opacity=bool(is_other.any()),
        evidence_share=share,
        affected_share=both_share,
    )


def _as_its_slice(series: Series, only: Prediction) -> SeriesPrediction:
    right, left = only.right_lung, only.left_lung
    return SeriesPrediction(
        series,
        (only,),
        only.verdict,
        only.p_covid,
        only.reason,
        warnings=series.notes,
        key_slices=() if only.p_covid is None else (0,),
        right_affected_share=right.affected_share if right else None,
        left_affected_share=left.affected_share if left else None,
        has_other_opacity=only.has_other_opacity,
        affected_share=only.affected_share,
    )


def _decide(
    by_probability: Verdict, is_positive: np.ndarray, cover: Cover
) -> tuple[Verdict, str | None]:
    if cover.votes.sum() < FEWEST_SLICES or cover.height_mm[cover.votes].sum() < SHORTEST_MM:
        return "uncertain", (
            "The scored slices cover too small a part of the lungs for a verdict on the series. "
            "Each still has its own result."
        )
    if by_probability == "COVID" and _is_more_than_noise(cover.height_mm[is_positive]):
        return "COVID", None
    if by_probability != "non-COVID":
        return "uncertain", (
            "Too much of the lung looks doubtful to call it clear, and too little for COVID."
        )
    if focus := _longest_focus(is_positive, cover):
        return "uncertain", (
            f"Most of the lung looks clear, but {name_slices(focus)} look like COVID."
        )
    return ("uncertain", cover.doubts[0]) if cover.doubts else ("non-COVID", None)


def _longest_focus(is_positive: np.ndarray, cover: Cover) -> list[int]:
    positive = np.flatnonzero(is_positive)
    runs = np.split(positive, np.flatnonzero(np.diff(positive) > 1) + 1)
    longest = max(runs, key=lambda run: cover.height_mm[run].sum())
    return longest.tolist() if _is_more_than_noise(cover.height_mm[longest]) else []


def _is_more_than_noise(height_mm: np.ndarray) -> bool:
    return len(height_mm) > 1 and height_mm.sum() >= FOCUS_MM


def _key_slices(ranking: list[np.ndarray], cover: Cover) -> tuple[int, ...]:
    """The last of `ranking` counts first, and those before it break ties."""
    chosen: list[int] = []
    order = np.lexsort([-each for each in ranking])
    for index in order[cover.votes[order]].tolist():
        apart_mm = np.abs(cover.depth_mm[chosen] - cover.depth_mm[index])
        if len(chosen) < KEY_SLICES and (apart_mm >= KEY_SLICES_APART_MM).all():
            chosen.append(index)
    return tuple(chosen)


def _affected_shares(slices: Sequence[Prediction], cover: Cover) -> list[float | None]:
    """Right, left and both. None for a lung not found, or a model that marks no opacities."""
    lungs = [(each.right_lung, each.left_lung) for each in compress(slices, cover.votes)]
    affected_px = np.array([[lung and lung.affected_px for lung in pair] for pair in lungs], float)
    affected = cover.height_mm[cover.votes] @ affected_px
    volume = cover.lung_volume.sum(axis=0)
    return [
        float(part / whole) if whole and not np.isnan(part) else None
        for part, whole in zip([*affected, affected.sum()], [*volume, volume.sum()], strict=True)
    ]


def _why_refused(slices: Sequence[Prediction], faults: Counter[Refusal]) -> str | None:
    if all(prediction.refusal_detail for prediction in slices):
        return slices[0].reason
    # Slices through the lungs say more than those through the neck and belly, however many.
    if faults:
        return f"The series can't be scored. {faults.most_common(1)[0][0].value}"
    if all(prediction.refusal is Refusal.BLANK for prediction in slices):
        return f"No slice could be scored. {Refusal.BLANK.value}"
    return (
        "No slice shows aerated lung on an axial chest CT. "
        "This may be another kind of scan, another part of the body, or white-out lungs."
    )
