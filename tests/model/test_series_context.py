"""On the phantom's true masks, so that nothing here depends on the weights."""

from dataclasses import replace

import pytest

from covfuse.model.prediction import Prediction, Refusal
from covfuse.model.series_rule import judge_series
from covfuse.scans.frame import GeometryDoubt
from covfuse.scans.phantom import phantom_volume
from covfuse.scans.upload import read_upload
from tests.reports.scored import THRESHOLDS, prediction_of
from tests.scans.files import write_series

PHANTOMS = phantom_volume(slices=40, size=96)
SLICES = [prediction_of(phantom) for phantom in PHANTOMS]


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    files = write_series(tmp_path_factory.mktemp("chest"), [each.scan for each in PHANTOMS])
    (series,) = read_upload(files).series
    return lambda slices: judge_series(series, slices, THRESHOLDS)


def refused(refusal):
    return Prediction("refused", SLICES[0].shape, refusal=refusal)


def test_a_chest_that_lies_as_its_header_says_keeps_its_sides(judge):
    result = judge(SLICES)
    assert (result.verdict, result.has_known_sides, result.warnings) == ("non-COVID", True, ())


@pytest.mark.parametrize(
    "slices",
    [SLICES[::-1], [replace(each, quarter_turns=2) for each in SLICES]],
    ids=["feet first", "turned"],
)
def test_one_that_does_not_says_so_once_and_names_no_side(judge, slices):
    result = judge(slices)
    assert result.warnings.count(GeometryDoubt.AGAINST_ANATOMY.value) == 1
    assert not result.has_known_sides
    assert (result.right_affected_share, result.left_affected_share) == (None, None)


def test_an_unscored_slice_is_outside_the_lungs_only_past_their_ends(judge):
    slices = [*SLICES]
    slices[0], slices[20] = refused(Refusal.NOT_AXIAL_CHEST_CT), refused(Refusal.NO_LUNG)
    above, inside = judge(slices).slices[0:21:20]
    assert above.is_outside_lungs and "X-ray" not in above.reason
    assert not inside.is_outside_lungs and "between slices of lung" in inside.reason


def test_a_series_that_is_mostly_clipped_gets_no_verdict_from_the_rest(judge):
    slices = [
        each if n % 3 == 0 else refused(Refusal.CLIPPED_WINDOW) for n, each in enumerate(SLICES)
    ]
    result = judge(slices)
    assert (result.verdict, result.p_covid) == ("refused", None)
    assert Refusal.CLIPPED_WINDOW.value in result.reason


def test_lungs_that_the_field_of_view_cuts_off_are_not_called_clear(judge):
    middle = slice(24, 72)
    cut = [
        replace(each, lung=each.lung[middle, middle], lesion=each.lesion[middle, middle])
        for each in PHANTOMS
    ]
    result = judge([prediction_of(each) for each in cut])
    assert result.verdict == "uncertain"
    assert any("field of view" in text for text in (result.reason, *result.warnings))
