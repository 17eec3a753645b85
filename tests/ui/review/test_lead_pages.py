"""The lead's pages, in Chromium. Every read here is made up."""

import pytest
from playwright.sync_api import expect

from tests.review.sessions import class_folders
from tests.ui.review.pages import (
    click,
    confirm,
    delay_requests,
    go,
    make_session,
    read_unassisted,
    rows_of,
    saved,
)


@pytest.fixture
def page(scripted, open_page):
    return open_page(f"{scripted.url}#review")


@pytest.mark.parametrize("is_answer_lost", [False, True])
def test_replace_on_the_leads_row_kills_the_link_that_opens_every_answer(
    page, open_page, scans, is_answer_lost
):
    make_session(page, scans, lead_reads=True)
    old = page.url
    if is_answer_lost:
        page.route("**/lead/link", lambda route: (route.fetch(), route.abort()))
    click(page, "Replace the link of Lead")
    confirm(page, "Replace the link")
    expect(page.get_by_label("The lead's link", exact=True)).not_to_have_value(old)
    expect(page.get_by_label("The lead's link", exact=True)).to_have_value(page.url)
    page.goto(old)
    expect(page.get_by_role("alert")).to_contain_text("it was replaced")


def test_a_later_table_shows_what_it_would_change_and_then_what_it_did(page, scans, tmp_path):
    make_session(page, scans, ["Reader 1"])
    table, state = tmp_path / "later.csv", page.locator("#review-truth-state")
    table.write_text("file,truth\nCovid (1),\nCovid (2),negative\n")
    page.set_input_files("#review-new-truth", table)
    expect(page.get_by_role("dialog")).to_contain_text("Covid (1).png: truth from COVID to unknown")
    expect(state).to_contain_text("known for 4 of 4")
    confirm(page, "Apply the table")
    expect(state).to_contain_text("known for 3 of 4")
    expect(state).to_contain_text("Covid (2).png: truth from COVID to non-COVID")


def test_no_consensus_and_no_export_is_dropped(start):
    lead, reader = start(2, "Unassisted")
    read_unassisted(reader, 2, "110\n")
    go(lead, "Results")
    go(lead, "Case 001")
    lead.get_by_role("radio", name="Equivocal").click()
    go(lead, "Next case")
    expect(lead.get_by_role("heading", name="Case 002")).to_be_visible()
    lead.get_by_role("radio", name="Very high").click()
    go(lead, "Results")
    expect(lead.get_by_role("row", name="Case 002")).to_contain_text("not saved")
    go(lead, "Case 002")
    go(lead, "Back to the results")
    expect(lead.get_by_role("row", name="Case 002")).to_contain_text("CO-RADS 5")

    delay_requests(lead, 200)
    downloads = []
    lead.on("download", lambda download: downloads.append(download))
    with lead.expect_download(lambda _: len(downloads) == 2):
        click(lead, "Case key (CSV)")
        click(lead, "Reads (CSV)")
    (key,) = (each for each in downloads if each.suggested_filename.endswith("cases.csv"))
    assert [row["consensus_corads"] for row in rows_of(key.path())] == ["3", "5"]


def test_someone_reading_alone_reaches_the_results_from_their_link_in_a_new_tab(
    page, open_page, tmp_path
):
    page.get_by_role("radio", name="Unassisted").check()
    (link,) = make_session(page, class_folders(tmp_path / "two", each=1), lead_reads=True)
    page = open_page(link)
    read_unassisted(page, 2, "480\n")
    go(page, "See the results")
    click(page, "End my reading and open it")
    expect(page.get_by_role("group", name="Accuracy without the model")).to_be_visible()
    expect(page.locator("#review-results")).not_to_contain_text("before")
    assert saved(page, "Labels for training").read_bytes().startswith(b"PK")
