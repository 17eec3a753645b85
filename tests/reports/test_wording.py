from dataclasses import replace

from covfuse.reports.wording import NO_HEAT, slice_remarks
from tests.reports.scored import prediction_of


def test_a_covid_verdict_says_so_when_its_maps_are_blank(clear_phantom, diseased_phantom):
    clear, diseased = prediction_of(clear_phantom), prediction_of(diseased_phantom)
    assert NO_HEAT in slice_remarks(replace(clear, verdict="COVID"))
    assert NO_HEAT not in slice_remarks(replace(diseased, verdict="COVID"))
    assert NO_HEAT not in slice_remarks(clear)
