"""The mouse, the other modes, and a lead's changes under a reader. Every read here is made up."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.review.sessions import save
from tests.ui import steps
from tests.ui.review.pages import (
    click,
    confirm,
    expect_progress,
    go,
    lock_blinded,
    lock_final,
    make_session,
    rows_of,
    saved,
    wait_for_case,
)

VIEWER = ".rv"
LAPTOP = {"width": 1366, "height": 700}


@pytest.fixture
def start(scripted, open_page, tmp_path):
    """Makes a session of grey squares. Returns the lead's page and its one reader's."""

    def start(cases=1, mode=None):
        for name in "abc"[:cases]:
            save(tmp_path / "cases" / f"{name}.png", np.full((128, 128), 90, np.uint8))
        lead = open_page(f"{scripted.url}#review")
        if mode:
            lead.get_by_role("radio", name=mode).check()
        (link,) = make_session(lead, tmp_path / "cases", ["Reader 1"])
        return lead, open_page(link, viewport=LAPTOP)

    return start


def drag_on_square(page, start, end):
    """In shares of a square image that fits its pane."""
    box = steps.canvas(page, viewer=VIEWER).bounding_box()
    side = min(box["width"], box["height"])
    left, top = box["x"] + (box["width"] - side) / 2, box["y"] + (box["height"] - side) / 2
    page.mouse.move(left + side * start[0], top + side * start[1])
    page.mouse.down()
    page.mouse.move(left + side * end[0], top + side * end[1], steps=3)
    page.mouse.up()


def mark(reader, point):
    click(reader, "Mark")
    drag_on_square(reader, point, point)


def crop(lead, start, end):
    go(lead, "Cases")
    expect(lead.locator(".rv .cf-viewer[data-slice='0']")).to_be_visible()
    expect(lead.locator(".rv figcaption").first).to_be_hidden()  # It would cover a corner's text.
    drag_on_square(lead, start, end)
    click(lead, "Crop to the box")
    confirm(lead, "Crop to the box")


def centre_of_colour(page, pane):
    """In shares of a square image that fits its pane."""
    lit = steps.coloured(steps.painted(page, pane, VIEWER))
    y, x = (np.argwhere(lit).mean(axis=0) - np.divide(lit.shape, 2)) / min(lit.shape) + 0.5
    return x, y


def exported_reads(lead):
    go(lead, "Results")
    return rows_of(saved(lead, "Reads (CSV)"))


def test_a_crop_under_a_reader_moves_neither_their_mark_nor_the_maps(start):
    lead, reader = start()
    wait_for_case(reader, "before")
    crop(lead, (0.75, 0.75), (0.25, 0.25))
    expect(lead.locator(".rv-case")).to_contain_text("64 × 64")  # noqa: RUF001

    mark(reader, (0.3, 0.6))  # On the whole image, which this page still holds.
    lock_blinded(reader, 4, 80)
    expect(reader.locator(".rv .cf-viewer[data-maps=true]")).to_be_visible()
    # The part of the top left quarter's heat that the crop has left.
    click(reader, "Remove the mark")
    assert centre_of_colour(reader, "vgg16") == pytest.approx((0.375, 0.375), abs=0.02)

    drag_on_square(reader, (0.7, 0.4), (0.7, 0.4))
    reader.reload()  # The draft now meets the cropped image.
    wait_for_case(reader, "after")
    assert centre_of_colour(reader, "original") == pytest.approx((0.9, 0.3), abs=0.02)
    mark(reader, (0.5, 0.9))
    lock_final(reader, 4, 80)
    marks = [float(read[side]) for read in exported_reads(lead) for side in ("mark_x", "mark_y")]
    assert marks == pytest.approx([0.3, 0.6, 0.5, 0.7], abs=0.01)


def test_an_unassisted_reader_gives_one_read_and_never_sees_the_model(start):
    lead, reader = start(2, "Unassisted")
    for done in (1, 2):
        wait_for_case(reader, "before")
        reader.keyboard.type("480\n")
        expect_progress(reader, done, 2)
    expect(reader.locator(".rv-locked")).to_contain_text("CO-RADS 4")
    expect(reader.locator(".rv .cf-viewer")).to_have_attribute("data-panes", "1")
    expect(reader.locator(".rv-model")).to_have_count(0)
    assert [read["phase"] for read in exported_reads(lead)] == ["before"] * 2


def test_an_assisted_reader_sees_the_model_at_once_and_gives_one_read(start):
    lead, reader = start(2, "Assisted from the start")
    for _ in range(2):
        expect(reader.locator(".rv .cf-viewer[data-panes='3'][data-maps=true]")).to_be_visible()
        expect(reader.locator(".rv-model")).to_contain_text("Probability of COVID 90%")
        expect(reader.get_by_role("button", name="Mark", exact=True)).to_be_in_viewport(ratio=1)
        lock_final(reader, 5, 95)
    reads = exported_reads(lead)
    assert [(read["phase"], read["usefulness_vgg16"]) for read in reads] == [("after", "4")] * 2


def test_a_reader_is_moved_past_a_case_that_the_lead_has_removed(start):
    lead, reader = start(2)
    name = f"Case {wait_for_case(reader, 'before'):03}"
    go(lead, "Cases")
    click(lead, name)
    click(lead, f"Remove {name}")
    confirm(lead, "Remove the case")
    reader.keyboard.type("480\n")
    expect(reader.get_by_role("alert")).to_contain_text(f"has removed {name}")
    lock_blinded(reader, 2, 20)
    lock_final(reader, 2, 20)
    expect_progress(reader, 1, 1)
