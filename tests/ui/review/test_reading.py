"""The mouse, the other modes, and a lead's changes under a reader. Every read here is made up."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.review.sessions import volume
from tests.ui import steps
from tests.ui.review.pages import (
    click,
    confirm,
    expect_progress,
    go,
    lock_blinded,
    lock_final,
    make_session,
    read_unassisted,
    stored_reads,
    wait_for_case,
)
from tests.ui.running import wait_until

VIEWER = ".rv"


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


def test_a_crop_under_a_reader_moves_neither_their_mark_nor_the_maps(start):
    lead, reader = start()
    wait_for_case(reader, "before")
    mark(reader, (0.3, 0.6))
    crop(lead, (0.75, 0.75), (0.25, 0.25))
    expect(lead.locator(".rv-case")).to_contain_text("64 × 64")  # noqa: RUF001

    lock_blinded(reader, 4, 80)  # From here the page has the cropped image.
    expect(reader.locator(".rv .cf-viewer[data-maps=true]")).to_be_visible()
    assert centre_of_colour(reader, "original") == pytest.approx((0.1, 0.7), abs=0.02)
    click(reader, "Remove the mark")
    assert centre_of_colour(reader, "vgg16") == pytest.approx((0.25, 0.25), abs=0.02)
    mark(reader, (0.5, 0.9))
    lock_final(reader, 4, 80)
    marks = [float(read[side]) for read in stored_reads(lead) for side in ("mark_x", "mark_y")]
    assert marks == pytest.approx([0.3, 0.6, 0.5, 0.7], abs=0.01)


def test_an_unassisted_reader_gives_one_read_and_never_sees_the_model(start):
    lead, reader = start(2, "Unassisted")
    read_unassisted(reader, 2, "480\n")
    expect(reader.locator(".rv-locked")).to_contain_text("CO-RADS 4")
    expect(reader.locator(".rv .cf-viewer")).to_have_attribute("data-panes", "1")
    expect(reader.locator(".rv-model")).to_have_count(0)
    assert [read["phase"] for read in stored_reads(lead)] == ["before"] * 2


def test_an_assisted_reader_sees_the_model_at_once_and_gives_one_read(start):
    lead, reader = start(2, "Assisted from the start")
    for _ in range(2):
        expect(reader.locator(".rv .cf-viewer[data-panes='3'][data-maps=true]")).to_be_visible()
        expect(reader.locator(".rv-model")).to_contain_text("Probability of COVID 90%")
        expect(reader.get_by_role("button", name="Mark", exact=True)).to_be_in_viewport(ratio=1)
        lock_final(reader, 5, 95)
    reads = stored_reads(lead)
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


def test_blanked_pixels_leave_the_case_on_show_and_the_one_loaded_ahead(start):
    def centre(page):
        pixels = steps.painted(page, viewer=VIEWER)
        return pixels[pixels.shape[0] // 2 - 30, pixels.shape[1] // 2 - 30, 0]

    lead, reader = start(2, "Unassisted")
    first = wait_for_case(reader, "before")
    assert centre(reader) > 0
    go(lead, "Cases")
    expect(lead.locator(".rv .cf-viewer[data-slice='0']")).to_be_visible()
    drag_on_square(lead, (0.25, 0.25), (0.75, 0.75))
    lead.get_by_label("Apply to all 2 cases").check()
    click(lead, "Blank the box")
    confirm(lead, "Blank the box")
    wait_until(lambda: centre(reader) == 0, "the case on show is blanked")
    wait_for_case(reader, "before")
    reader.keyboard.type("480\n")
    expect_progress(reader, 1, 2)
    assert wait_for_case(reader, "before") != first
    assert centre(reader) == 0


def test_a_reload_comes_back_to_the_case_and_the_correction_that_were_open(start):
    _, reader = start(3, "Unassisted")
    first = wait_for_case(reader, "before")
    reader.keyboard.type(">")
    expect(reader.locator(".rv-case")).not_to_have_attribute("data-case", str(first))
    drafted = wait_for_case(reader, "before")
    reader.keyboard.type("480")
    reader.reload()
    assert wait_for_case(reader, "before") == drafted
    reader.keyboard.press("Enter")
    expect_progress(reader, 1, 3)
    wait_for_case(reader, "before")
    reader.keyboard.type("<")
    expect(reader.locator(".rv-card[aria-busy=false] .rv-locked")).to_be_visible()
    reader.keyboard.type("c220")
    reader.reload()
    expect(reader.get_by_label("Reason for the correction")).to_be_visible()
    expect(reader.get_by_label("Likelihood of COVID")).to_have_value("20")


def test_every_lobes_grade_fits_its_field(scripted, open_page, tmp_path):
    lead = open_page(f"{scripted.url}#review")
    (link,) = make_session(lead, volume(tmp_path / "in" / "chest.nii").parent, ["Reader 1"])
    reader = open_page(link)
    wait_for_case(reader, "before")
    reader.keyboard.type("t32104")
    expect(reader.get_by_text("10 of 25")).to_be_visible()
    spare_px = """(select) => {
        const given = select.offsetWidth;
        Object.assign(select.style, { width: "max-content", maxWidth: "none" });
        return given - select.offsetWidth;
    }"""
    assert reader.get_by_label("Right upper").evaluate(spare_px) >= 0
