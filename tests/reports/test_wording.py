from dataclasses import replace

import pytest

from covfuse.reports.wording import NO_HEAT, percent, percent_against, slice_remarks
from tests.reports.scored import prediction_of


def test_a_covid_verdict_says_so_when_its_maps_are_blank(clear_phantom, diseased_phantom):
    clear, diseased = prediction_of(clear_phantom), prediction_of(diseased_phantom)
    assert NO_HEAT in slice_remarks(replace(clear, verdict="COVID"))
    assert NO_HEAT not in slice_remarks(replace(diseased, verdict="COVID"))
    assert NO_HEAT not in slice_remarks(clear)


@pytest.mark.parametrize(
    ("p_covid", "shown"),
    [
        (0.8199, "81%"),
        (0.8229, "81%"),
        (0.823, "82%"),
        (0.2949, "29%"),
        (0.296, "29%"),
        (0.297, "30%"),
    ],
)
def test_a_probability_is_on_the_side_of_each_threshold_that_its_verdict_is(p_covid, shown):
    thresholds = 0.297, 0.823
    assert [percent(each) for each in thresholds] == ["30%", "82%"]
    assert percent(p_covid, thresholds) == shown
    assert percent_against(p_covid, thresholds) == f"{100 - int(shown[:-1])}%"
