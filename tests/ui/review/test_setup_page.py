"""Making a session, in Chromium."""

import pytest
from playwright.sync_api import expect

from covfuse.review.storage.store import Store, default_folder
from tests.review.sessions import picture, save, stack
from tests.ui import steps
from tests.ui.review.pages import click, go, make_session, rows_of, saved
from tests.ui.running import wait_until


@pytest.fixture
def page(scripted, open_page):
    return open_page(f"{scripted.url}#review")


@pytest.fixture
def folders(tmp_path):
    """Two, each with a picture of the same name and a table of its own."""
    for seed, (name, truth) in enumerate({"first": "COVID", "second": "non-COVID"}.items()):
        save(tmp_path / name / "a.png", picture(True, seed))
        (tmp_path / name / "truth.csv").write_text(f"file,truth\na.png,{truth}\n")
    return tmp_path / "first", tmp_path / "second"


def test_clear_takes_the_folders_truth_table_with_it(page, folders):
    page.set_input_files("#review-folder", folders[0])
    click(page, "Clear the cases and the table")
    make_session(page, folders[1], ["Reader 1"])
    go(page, "Results")
    assert [row["truth"] for row in rows_of(saved(page, "Case key (CSV)"))] == ["non-COVID"]


def test_of_two_tables_neither_is_used_until_the_lead_chooses(page, folders):
    (folders[0] / "a.png").rename(folders[0] / "b.png")
    for folder in folders:
        page.set_input_files("#review-folder", folder)
    click(page, "Make the session")
    expect(page.get_by_role("alert")).to_contain_text("Choose the one that holds the truth")
    page.get_by_label("The truth table", exact=True).select_option("second/truth.csv")
    click(page, "Make the session")
    expect(page.locator("#review-truth-state")).to_contain_text("known for 1 of 2 cases")


def test_a_tab_closed_during_the_scoring_leaves_no_session_and_can_be_reopened(
    page, scripted, open_page, folders
):
    store = Store(default_folder())
    before = store.ids()
    scripted.hold_series_at(0)
    page.set_input_files("#review-folder", folders[0])
    click(page, "Make the session")
    page.wait_for_url("**/making/*")
    address = page.url
    page.close()
    scripted.released.set()
    wait_until(lambda: not list(store.folder.glob(".*/uploads")), "the cases are scored")
    assert store.ids() == before
    expect(open_page(address).get_by_label("The lead's link", exact=True)).to_be_visible()
    assert len(store.ids()) == len(before) + 1


def test_the_overview_says_which_pictures_were_joined(page, tmp_path):
    make_session(page, stack(tmp_path / "scan"), ["Reader 1"])
    expect(page.locator("#review-grouping")).to_contain_text("4 pictures look like one scan")
    go(page, "Make another session")
    page.get_by_label("Numbered pictures").select_option("separate")
    make_session(page, tmp_path / "scan", ["Reader 1"])
    expect(page.locator(".rv-title")).to_contain_text("4 cases")
    expect(page.locator("#review-grouping")).to_have_count(0)


def test_a_selection_in_the_worklist_becomes_a_session(scripted, open_page, tmp_path):
    paths = [save(tmp_path / f"{name}.png", picture(True, n)) for n, name in enumerate("abc")]
    (tmp_path / "truth.csv").write_text("file,truth\na,COVID\nc,non-COVID\n")
    page = open_page(scripted.url)
    steps.read_scan(page, *paths)
    steps.select_scans(page, 1, 3)
    click(page, "Review session")
    expect(page.get_by_text("2 scans from the worklist")).to_be_visible()
    page.set_input_files("#review-truth", tmp_path / "truth.csv")
    page.get_by_label("Readers, one a line").fill("Reader 1")
    click(page, "Make the session")
    go(page, "Results")
    key = {row["file"]: row["truth"] for row in rows_of(saved(page, "Case key (CSV)"))}
    assert key == {"a.png": "COVID", "c.png": "non-COVID"}
