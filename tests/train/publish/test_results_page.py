from covfuse.model.bundle.files import read_info
from covfuse.model.bundle.locate import DEFAULT_BUNDLE
from covfuse.model.bundle.schema import Calibration, Figure, SeriesRule, Thresholds
from train.publish.results_page import END, PAGE, START, with_figures


def test_the_docs_show_the_figures_of_the_built_in_weights():
    page = PAGE.read_text("utf-8")
    assert page == with_figures(page, read_info(DEFAULT_BUNDLE)), (
        "run: python -m train.publish.results_page"
    )


def test_only_the_text_between_the_marks_is_replaced():
    figure = Figure(group="Chests", measure="Right", value=0.5, unit="share", basis="1 of 2")
    rule = SeriesRule(low=0.25, high=0.75, calibration=Calibration(), least_share=0.01)
    stated = {"figures": (figure,), "thresholds": Thresholds(low=0.4, high=0.6, series=rule)}
    info = read_info(DEFAULT_BUNDLE).model_copy(update=stated)
    page = with_figures(f"above\n{START}stale\n{END}below\n", info)
    assert (page[:6], page[-6:], "stale" in page) == ("above\n", "below\n", False)
    assert "| Right | 50.0% | 1 of 2 |" in page
    assert "`non-COVID` below 0.25 and `COVID` from 0.75 up" in page
