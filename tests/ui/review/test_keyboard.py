"""A key lands in the field that it was meant for, or in none. Every read here is made up."""

import pytest
from playwright.sync_api import expect

from tests.ui.review.pages import (
    click,
    delay_requests,
    expect_progress,
    go,
    stored_reads,
    wait_for_case,
)


def answers(lead, *fields):
    return [tuple(read[field] for field in fields) for read in stored_reads(lead)]


def notice(page):
    return page.locator(".rv-key-notice")


def test_rating_maps_that_are_not_there_keeps_the_read(start, scripted):
    scripted.p_covid = lambda scan: None
    lead, reader = start()
    wait_for_case(reader, "before")
    reader.keyboard.type("110\n")
    wait_for_case(reader, "after")
    expect(reader.locator(".rv-model")).to_be_in_viewport(ratio=1)
    reader.keyboard.type("v43")
    expect(notice(reader)).to_contain_text("no maps to rate")
    reader.keyboard.press("Enter")
    expect_progress(reader, 1, 1)
    assert answers(lead, "corads", "score") == [("1", "10.0")] * 2


@pytest.mark.parametrize("pause_ms", [0, 130])
def test_keys_typed_during_a_slow_lock_reach_the_final_read(start, pause_ms):
    lead, reader = start()
    wait_for_case(reader, "before")
    delay_requests(reader, 200)
    reader.keyboard.type("110\n")
    reader.keyboard.type("v43nSo far", delay=pause_ms)
    reader.keyboard.press("Control+Enter")
    expect_progress(reader, 1, 1)
    assert answers(lead, "corads", "score", "usefulness_vgg16", "usefulness_resnet50", "note") == [
        ("1", "10.0", "", "", ""),
        ("1", "10.0", "4", "3", "So far"),
    ]


def test_keys_typed_before_the_next_case_is_there_are_not_its_read(start):
    lead, reader = start(2, "Unassisted")
    wait_for_case(reader, "before")
    delay_requests(reader, 200)
    reader.keyboard.type("110\n\n4")
    expect(notice(reader)).to_contain_text("were not used")
    reader.keyboard.type("50\n")  # The rest of 450, which would be CO-RADS 5 and likelihood 0.
    expect(reader.get_by_role("radio", checked=True)).to_have_count(0)
    reader.keyboard.press("Escape")
    reader.keyboard.type("450\n")
    expect_progress(reader, 2, 2)
    assert sorted(answers(lead, "corads", "score")) == [("1", "10.0"), ("4", "50.0")]


def test_keys_meant_for_the_next_form_do_not_change_a_read_that_failed_to_lock(start):
    lead, reader = start(mode="Unassisted")
    wait_for_case(reader, "before")
    reader.route("**/reads", lambda route: route.abort(), times=1)
    reader.keyboard.type("110\n")
    expect(reader.get_by_role("alert")).to_contain_text("can't be reached")
    reader.keyboard.type("590\n")
    expect_progress(reader, 1, 1)
    assert answers(lead, "corads", "score") == [("1", "10.0")]


def test_no_key_changes_a_field_that_it_was_not_meant_for(start):
    lead, reader = start(5, "Unassisted")
    keys = reader.keyboard

    def rsna_then_note():
        keys.type("110at")
        reader.wait_for_timeout(1100)  # A list forgets what was typed in it after a second.
        keys.type("nNo effusion")

    def likelihood_after_corads_0():
        keys.type("050")

    def lobes_of_a_single_slice():
        keys.type("220t32104")

    def arrows_after_a_click():
        reader.get_by_role("radio", name="Equivocal").click()
        keys.type("40")
        reader.get_by_role("radio", name="Equivocal").focus()
        keys.press("ArrowDown")

    def a_note_without_its_key():
        keys.type("480glass, scattered")
        expect(notice(reader)).to_contain_text("G does nothing here")
        keys.press("Escape")

    habits = [rsna_then_note, likelihood_after_corads_0, lobes_of_a_single_slice]
    for done, habit in enumerate([*habits, arrows_after_a_click, a_note_without_its_key], 1):
        wait_for_case(reader, "before")
        habit()
        keys.press("Control+Enter")
        expect_progress(reader, done, 5)
    assert sorted(answers(lead, "corads", "score", "rsna", "note")) == [
        ("0", "", "", ""),
        ("1", "10.0", "typical", "No effusion"),
        ("2", "20.0", "", ""),
        ("3", "40.0", "", ""),
        ("4", "80.0", "", ""),
    ]


def test_a_likelihood_typed_from_habit_does_not_change_a_consensus(start):
    lead, reader = start(mode="Unassisted")
    wait_for_case(reader, "before")
    reader.keyboard.type("110\n")
    expect_progress(reader, 1, 1)
    go(lead, "Results")
    go(lead, "Case 001")
    expect(lead.get_by_role("application")).to_be_focused()
    lead.keyboard.type("450\n")
    expect(lead.get_by_text("Saved: CO-RADS 4.")).to_be_visible()


def test_the_list_of_keys_opens_inside_the_window(start):
    _, reader = start()
    wait_for_case(reader, "before")
    reader.keyboard.press("?")
    expect(reader.get_by_role("dialog", name="Keys for reading")).to_be_in_viewport(ratio=1)
    click(reader, "Close")
    reader.keyboard.type("480\n")
    wait_for_case(reader, "after")
