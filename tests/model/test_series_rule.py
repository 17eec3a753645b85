from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from covfuse.model.bundle.schema import Thresholds
from covfuse.model.prediction import LungArea, Prediction, Refusal
from covfuse.model.series_rule import judge_series
from covfuse.scans.frame import Frame
from covfuse.scans.series import Series

THRESHOLDS = Thresholds(low=0.35, high=0.65)
SHAPE = (512, 512)
STEPS_MM = [0.625, 1, 2.5, 5, 10]
UNSCORED = Prediction("refused", SHAPE, refusal=Refusal.NO_LUNG)


def lung_px(depth_mm):
    """Each lung of a chest whose lungs lie between 30 and 270 mm."""
    return 20_000 * np.interp(depth_mm, (30, 110, 210, 270), (0, 0.9, 1, 0))


def scored(p_covid, right_px, left_px=None):
    left_px = right_px if left_px is None else left_px
    lungs = LungArea(right_px, 0.3 * right_px * (p_covid > 0.5)), LungArea(left_px, 0)
    return Prediction(
        THRESHOLDS.verdict(p_covid), SHAPE, p_covid, right_lung=lungs[0], left_lung=lungs[1]
    )


def judge(depths_mm, changes=None, *, step_mm=None):
    """`changes` maps a range of depths to a probability or a prediction. The rest is clear.

    With `step_mm`, the slices are numbered pictures that far apart, with no positions.
    """
    frames, predictions = [], []
    for depth in depths_mm:
        place = {"order": round(depth / step_mm)} if step_mm else {"position_mm": -depth}
        frames.append(Frame(Path(), "a", "dicom", SHAPE, is_oriented=not step_mm, **place))
        found = (change for (start, end), change in (changes or {}).items() if start <= depth < end)
        change = next(found, 0.05)
        if not isinstance(change, Prediction):
            change = scored(change, lung_px(depth)) if lung_px(depth) > 1500 else UNSCORED
        predictions.append(change)
    return judge_series(Series("a", tuple(frames)), predictions, THRESHOLDS)


def whole(step_mm=2.5):
    return np.arange(0, 320, step_mm)


@pytest.mark.parametrize("as_pictures", [False, True])
@pytest.mark.parametrize("step_mm", STEPS_MM)
@pytest.mark.parametrize(
    ("changes", "verdict", "p_covid"),
    [
        ({}, "non-COVID", 0.05),
        ({(150, 220): 0.9}, "COVID", 0.9),
        ({(100, 125): 0.8, (190, 220): 0.9}, "COVID", 0.8),
        ({(150, 170): 0.9}, "uncertain", 0.05),
        ({(100, 200): 0.5}, "uncertain", 0.5),
        ({(80, 85): 0.99, (150, 155): 0.99, (250, 255): 0.99}, "non-COVID", 0.05),
    ],
    ids=["clear", "widespread", "two patches", "one focus", "doubtful", "stray positives"],
)
def test_the_answer_does_not_drift_with_thickness(step_mm, as_pictures, changes, verdict, p_covid):
    result = judge(whole(step_mm), changes, step_mm=step_mm if as_pictures else None)
    assert (result.verdict, result.p_covid) == (verdict, p_covid)
    assert (result.reason is not None) == (verdict == "uncertain")
    assert result.warnings == ()


def test_slices_without_lung_do_not_vote():
    changes = {(150, 220): 0.9}
    assert judge(np.arange(-400, 900, 2.5), changes).p_covid == judge(whole(), changes).p_covid


def test_bowel_gas_taken_for_lung_changes_nothing():
    result = judge(whole(), {(290, 315): scored(0.99, 2000)})
    assert (result.verdict, result.warnings) == ("non-COVID", ())
    assert max(result.key_slices) * 2.5 < 270


def test_a_change_of_thickness_is_no_gap():
    assert judge([*np.arange(0, 150, 5), *np.arange(150, 320, 1.25)]).verdict == "non-COVID"


def without(start, end, step_mm=2.5):
    return [depth for depth in whole(step_mm) if not start <= depth < end]


def test_a_gap_outside_the_chest_does_not_matter():
    assert judge(without(290, 310)).verdict == "non-COVID"


DOUBTS = {
    "starts inside": (whole()[40:], {}),
    "ends inside": (whole()[:90], {}),
    "starts and ends inside": (whole()[40:80], {}),
    "missing after slice 60": (without(150, 152), {}),
    "gaps": (without(230, 290), {}),
    "slices 49 to 52": (whole(), {(120, 130): UNSCORED}),
    "slice 49. The lung there may be white-out": (whole(), {(120, 121): scored(0.05, 900)}),
    "stops abruptly at slice 92": (whole(), {(230, 320): UNSCORED}),
    "stops abruptly at slice 37": (whole(), {(0, 90): UNSCORED}),
    "slice 105": (whole(), {(260, 320): replace(UNSCORED, refusal_detail="a is cut off")}),
    "could lie between": (whole(20), {}),
}


@pytest.mark.parametrize(("words", "case"), DOUBTS.items(), ids=list(DOUBTS))
def test_what_may_hide_disease_is_never_called_clear(words, case):
    depths, changes = case
    clear = judge(depths, changes)
    assert clear.verdict == "uncertain"
    assert words in clear.reason
    diseased = judge(depths, changes | {(130, 220): 0.9})
    assert diseased.verdict == "COVID"
    assert clear.reason in diseased.warnings


def test_a_missing_number_in_a_stack_of_pictures_is_a_gap():
    assert "gaps" in judge(without(150, 152), step_mm=2.5).reason


def test_one_airless_lung_is_never_called_clear():
    one_lung = {(d, d + 1): scored(0.05, lung_px(d), 0) for d in whole() if lung_px(d) > 1500}
    result = judge(whole(), one_lung)
    assert (result.verdict, result.left_affected_share) == ("uncertain", None)
    assert "left lung" in result.reason
    assert "lung on the image's right" in judge(whole(), one_lung, step_mm=2.5).reason


@pytest.mark.parametrize("p_covid", [0.01, 0.99])
@pytest.mark.parametrize("depths", [[150, 155], [150, 152.5, 155, 157.5], np.arange(150, 190)])
def test_a_few_millimetres_get_no_verdict(depths, p_covid):
    result = judge(depths, {(0, 320): p_covid})
    assert result.verdict == "uncertain"
    assert "too small a part" in result.reason


def test_one_positive_among_few_thick_slices_is_not_covid():
    assert judge(np.arange(100, 200, 20), {(180, 181): 0.99}).verdict == "uncertain"


def test_a_series_with_no_scored_slice_is_refused_and_white_out_is_named():
    result = judge(whole(), {(0, 320): UNSCORED})
    assert (result.verdict, result.p_covid, result.key_slices) == ("refused", None, ())
    assert "white-out" in result.reason


def test_a_clipped_window_is_the_reason_however_long_the_abdomen():
    clipped = replace(UNSCORED, refusal=Refusal.CLIPPED_WINDOW)
    assert "lung window" in judge(whole(), {(100, 150): clipped, (0, 320): UNSCORED}).reason


def test_key_slices_are_the_most_suspicious_and_spread_out():
    result = judge(whole(), {(150, 151): 0.99, (140, 160): 0.95, (220, 221): 0.9, (80, 81): 0.8})
    assert [index * 2.5 for index in result.key_slices[:3]] == [150, 220, 80]


@pytest.mark.parametrize("step_mm", STEPS_MM)
def test_the_affected_share_is_of_each_lungs_volume(step_mm):
    result = judge(whole(step_mm), {(110, 210): 0.9})
    assert result.right_affected_share == pytest.approx(0.3 * 95 / 161, abs=0.005)
    assert result.left_affected_share == 0


def test_a_model_that_marks_no_opacities_gives_no_share():
    lung = LungArea(9000, None)
    result = judge(whole(), {(0, 320): replace(scored(0.1, 1), right_lung=lung, left_lung=lung)})
    assert (result.right_affected_share, result.left_affected_share) == (None, None)


@pytest.mark.parametrize("seed", range(40))
def test_more_suspicion_or_a_lost_slice_never_makes_a_series_clear(seed):
    rng = np.random.default_rng(seed)
    depths = whole(rng.choice([2.5, 5, 10]))
    changes = {(d, d + 1): rng.beta(0.5, rng.choice([0.5, 4, 9])) for d in depths}
    before = judge(depths, changes)
    raised = judge(depths, {place: p + rng.random() * (1 - p) / 3 for place, p in changes.items()})
    rank = ["non-COVID", "uncertain", "COVID"].index
    assert raised.p_covid >= before.p_covid
    assert rank(raised.verdict) >= rank(before.verdict)
    lost = rng.choice(depths[lung_px(depths) > 5000])
    assert judge(depths[depths != lost], changes).verdict != "non-COVID"
    assert judge(depths, changes | {(lost, lost + 1): UNSCORED}).verdict != "non-COVID"
