"""The learned series rule, on chests whose evidence is drawn by hand."""

from pathlib import Path

import numpy as np
import pytest

from covfuse.model.bundle.schema import Calibration, SeriesRule, Thresholds
from covfuse.model.prediction import Heat, LungArea, Prediction, Refusal
from covfuse.model.series_rule import judge_series
from covfuse.scans.frame import Frame
from covfuse.scans.series import Series
from train.evaluation.series_fit import evidence_shares, fit_series_rule

SHAPE = (80, 80)
# Even odds at 0.3% of the lungs.
RULE = SeriesRule(
    low=0.25, high=0.75, calibration=Calibration(slope=2, intercept=11.6), least_share=1e-4
)
THRESHOLDS = Thresholds(low=0.35, high=0.65, series=RULE)
STEPS_MM = [0.625, 1, 2.5, 5, 10]
ROWS, COLUMNS = np.indices(SHAPE)


def lungs(depth_mm):
    """They lie between 30 and 270 mm, and are narrowest at the apex."""
    radius = np.interp(depth_mm, (30, 110, 230, 270), (0, 16, 18, 0))
    return np.hypot(ROWS - 40, np.abs(COLUMNS - 40) - 20) < radius


def patch(start_mm, end_mm, side_px=10, column=15):
    inside = (ROWS - 35) // side_px == 0
    inside &= (COLUMNS - column) // side_px == 0
    return lambda depth: inside & (start_mm <= depth < end_mm)


def judge(evidence, step_mm=5, depths_mm=None, other=lambda depth: 0.0, opaque=0.0):
    frames, predictions = [], []
    for depth in np.arange(0, 320, step_mm) if depths_mm is None else depths_mm:
        frames.append(Frame(Path(), "a", "dicom", SHAPE, position_mm=-depth, is_oriented=True))
        lung = lungs(depth)
        if lung.sum() < 40:
            predictions.append(Prediction("refused", SHAPE, refusal=Refusal.NO_LUNG))
            continue
        grid = (evidence(depth) & lung).astype(np.float32)
        p_covid, area = (
            (0.9 if grid.any() else 0.02),
            LungArea(lung.sum() / 2, opaque * lung.sum() / 2),
        )
        heat = Heat({"vgg16": grid, "resnet50": grid}, lung * np.uint8(255), np.eye(2, 3))
        predictions.append(
            Prediction(
                THRESHOLDS.verdict(p_covid),
                SHAPE,
                p_covid,
                right_lung=area,
                left_lung=area,
                heat=heat,
                other_opacity_share=other(depth),
            )
        )
    return judge_series(Series("a", tuple(frames)), predictions, THRESHOLDS)


@pytest.mark.parametrize("step_mm", STEPS_MM)
def test_the_share_is_the_lesions_volume_at_any_thickness(step_mm):
    result = judge(patch(120, 180), step_mm)
    lung_volume = sum(lungs(depth).sum() for depth in range(320))
    assert result.evidence_share == pytest.approx(100 * 60 / lung_volume, rel=0.05)
    assert result.verdict == "COVID"
    assert result.p_covid == pytest.approx(RULE.calibration.p_covid(RULE.score(0.019)), abs=0.01)


@pytest.mark.parametrize("step_mm", STEPS_MM)
def test_evidence_that_no_neighbour_repeats_does_not_count(step_mm):
    flecks = [patch(depth, depth + 2.5) for depth in (100, 150, 200)]
    result = judge(lambda depth: np.any([each(depth) for each in flecks], axis=0), step_mm)
    assert (result.verdict, result.evidence_share) == ("non-COVID", 0)
    assert result.p_covid < 0.01


def test_the_rim_where_the_lung_is_about_to_end_does_not_count():
    result = judge(lambda depth: ~lungs(depth + 5) & (depth > 230))
    assert sum(each.verdict == "COVID" for each in result.slices) > 4
    assert result.evidence_share == 0


def test_a_clear_part_of_a_chest_never_reassures():
    result = judge(patch(0, 0), depths_mm=np.arange(0, 180, 5))
    assert (result.verdict, result.evidence_share) == ("uncertain", 0)
    assert "only part" in result.reason


def test_key_slices_show_confirmed_evidence_then_other_opacities_then_the_most_lung():
    lesion, fleck = patch(120, 135), patch(80, 85, side_px=14)
    result = judge(lambda d: lesion(d) | fleck(d), other=lambda d: 0.05 * (170 <= d < 185))
    first, second, third = (5 * index for index in result.key_slices[:3])
    assert 120 <= first < 135 and 170 <= second < 185 and 215 <= third <= 230


def test_a_tumour_is_non_covid_with_an_opacity_of_another_kind():
    tumour = judge(patch(0, 0), other=lambda depth: 0.05 * (150 <= depth < 180))
    speck = judge(patch(0, 0), other=lambda depth: 0.05 * (depth == 150))
    assert (tumour.verdict, tumour.has_other_opacity) == ("non-COVID", True)
    assert (speck.verdict, speck.has_other_opacity) == ("non-COVID", False)


def test_a_rule_fitted_to_widespread_disease_does_not_clear_a_mild_case():
    chests = [patch(70, 240, 14), patch(90, 250, 12), patch(0, 0), patch(150, 160, 2), patch(0, 0)]
    labels = [True, True, False, False, False]
    shares = [
        evidence_shares(judge(chest), label) for chest, label in zip(chests, labels, strict=True)
    ]
    rule = fit_series_rule(shares, labels)

    def verdict(chest):
        return rule.verdict(rule.calibration.p_covid(rule.score(judge(chest).evidence_share)))

    assert [verdict(each) for each in chests] == ["COVID"] * 2 + ["non-COVID"] * 3
    assert verdict(patch(150, 180, 7)) != "non-COVID"


def test_a_dome_on_two_thick_slices_is_neither_another_opacity_nor_a_key_slice():
    result = judge(patch(0, 0), 10, other=lambda depth: 0.05 * (150 <= depth < 170))
    assert not result.has_other_opacity
    assert 210 <= 10 * result.key_slices[0] <= 230


@pytest.mark.parametrize(("opaque", "verdict"), [(0.2, "non-COVID"), (0.5, "uncertain")])
def test_a_chest_that_is_largely_opaque_is_never_cleared(opaque, verdict):
    assert judge(patch(0, 0), opaque=opaque).verdict == verdict
