"""Whole sessions in Chromium, on phantoms. Every read here is made up."""

import re
import resource
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from covfuse.scans.phantom import phantom_slice, phantom_volume
from tests.review.sessions import save
from tests.scans.files import write_series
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

HOSTILE = '<img src=x onerror="throw 1">'


@pytest.fixture(scope="module")
def phantoms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phantoms")
    for seed, name in enumerate(["Covid (1)", "Covid (2)", "Non-Covid (1)"]):
        phantom = phantom_slice(diseased=seed < 2, seed=seed, size=256)
        save(folder / f"{name}.png", np.asarray(phantom.picture()))
    return folder


def test_a_lead_and_two_readers_finish_a_session_across_a_restart(
    start_server, open_page, phantoms, tmp_path
):
    server = start_server()
    truth = tmp_path / "truth.csv"
    truth.write_text("Image;PCR\nCovid (1);pos\nCovid (2);pos\nNon-Covid (1);neg\nlost.png;pos\n")
    lead = open_page(f"{server.url}#review")
    links = make_session(lead, phantoms, ["Reader 1", "Reader 2"], truth=truth)
    expect(lead.locator("#review-truth-state")).to_contain_text("known for 3 of 3 cases")
    expect(lead.locator("#review-truth-state")).to_contain_text("“lost.png” matches no case")

    go(lead, "Cases")
    expect(lead.locator(".rv .cf-viewer[data-slice='0']")).to_be_visible()
    lead.get_by_label("Top", exact=True).fill("12.5")
    lead.get_by_label("Apply to all 3 cases").check()
    click(lead, "Crop to the box")
    confirm(lead, "Crop to the box")
    expect(lead.locator(".rv-case")).to_contain_text("256 × 224")  # noqa: RUF001
    go(lead, "Results")
    key = {row["case"]: row["truth"] == "COVID" for row in rows_of(saved(lead, "Case key (CSV)"))}

    def truth_of(case):
        return key[f"Case {case:03}"]

    first = open_page("about:blank")
    asked = []
    first.on("request", lambda request: asked.append(request.url))
    first.goto(links[0])
    case = wait_for_case(first, "before")
    expect(first.locator(".rv-model")).to_have_count(0)
    assert not [url for url in asked if re.search(r"review/reader/.*(model|maps)", url)]
    assert len({url for url in asked if "/pixels/" in url}) == 2, "the next case is preloaded"
    lock_blinded(first, 3, 50)
    expect(first.locator(".rv-model")).to_be_visible()
    expect(first.locator(".rv .cf-viewer[data-panes='3'][data-maps=true]")).to_be_visible()

    server.kill()
    first.keyboard.type("590v42\n")
    expect(first.get_by_role("alert")).to_contain_text("can't be reached")
    expect(first.get_by_label("Likelihood of COVID")).to_have_value("90")
    server.start()

    first = open_page(links[0])  # Another device.
    assert wait_for_case(first, "after") == case
    expect(first.locator(".rv-locked")).to_contain_text("CO-RADS 3 · likelihood 50")
    for turn in range(3):
        case = lock_blinded(first, 3, 50) if turn else case
        lock_final(first, *((5, 90) if truth_of(case) else (1, 10)))
    expect(first.get_by_text("You have read every case")).to_be_visible()

    second = open_page(links[1])
    skipped = wait_for_case(second, "before")
    second.keyboard.type(f"f{HOSTILE}\n")
    expect(second.get_by_role("button", name="Flagged", exact=True)).to_be_visible()
    second.keyboard.type("s")
    expect(
        second.get_by_role("button", name=f"Case {skipped:03}, skipped, flagged")
    ).to_be_visible()
    for turn in range(3):
        if turn == 2:
            second.get_by_role("button", name=f"Case {skipped:03}, skipped").click()
        lock_blinded(second, 4, 70)
        lock_final(second, 4, 75)
    expect_progress(second, 3, 3)

    lead.reload()
    after = lead.get_by_role("group", name="Accuracy after the model")
    expect(after.get_by_role("row", name="Reader 1").get_by_role("cell")).to_contain_text(
        ["Reader 1", "100", "100"]
    )
    expect(lead.locator(".rv-plots img").first).to_be_visible()
    expect(lead.get_by_role("group", name="Flagged cases")).to_contain_text(HOSTILE)
    reads = rows_of(saved(lead, "Reads (CSV)"))
    assert sorted(row["corads"] for row in reads) == list("133344444455")
    assert all(float(row["seconds"]) > 0 for row in reads)
    assert saved(lead, "PDF report").read_bytes().startswith(b"%PDF")

    (clear,) = (name for name, is_covid in key.items() if not is_covid)
    go(lead.get_by_role("group", name="Disagreements"), clear)
    expect(lead.get_by_role("group", name="The readers' answers").get_by_role("row")).to_have_count(
        5
    )
    lead.keyboard.type("2\n")
    expect(lead.get_by_text("Saved: CO-RADS 2.")).to_be_visible()
    click(lead, "Show the model and the truth")
    expect(lead.locator(".rv-model")).to_contain_text("Truth: non-COVID")
    go(lead, "Back to the results")
    labels = zipfile.ZipFile(saved(lead, "Labels for training")).extract("manifest.csv", tmp_path)
    assert [(row["label"], row["basis"]) for row in rows_of(tmp_path / labels)] == [
        *[("COVID", "readers agree")] * 2,
        ("non-COVID", "consensus read"),
    ]

    go(lead, "Overview")
    archive = saved(lead, "Save the archive")
    click(lead, "Delete the session")
    confirm(lead, "Delete the session")
    second.reload()
    expect(second.get_by_role("alert")).to_contain_text("opens no session")
    lead.set_input_files("#review-archive", archive)
    expect(lead.locator(".rv-readers").get_by_text("3 of 3 read")).to_have_count(2)
    assert "Traceback" not in server.log.read_text()


def test_a_lead_reads_a_series_alone_by_keyboard_and_is_blinded_until_the_end(
    server, open_page, tmp_path
):
    scans = [phantom.scan for phantom in phantom_volume(diseased=True, slices=9, size=256)]
    write_series(tmp_path / "study", scans)
    page = open_page(f"{server.url}#review")
    make_session(page, tmp_path / "study", lead_reads=True)
    go(page, "Results")
    expect(page.get_by_text("You are still blinded")).to_be_visible()
    go(page, "Start reading")
    wait_for_case(page, "before")
    page.keyboard.type("585")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".rv .cf-viewer[data-slice='5']")).to_be_visible()
    page.keyboard.type("xat")
    page.keyboard.press("Escape")
    for key in ("t", "3", "Tab", "2", "Tab", "1", "Tab", "0", "Tab", "4", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("Two\nlines, 5 words")
    page.reload()
    wait_for_case(page, "before")
    expect(page.get_by_text("10 of 25")).to_be_visible()
    page.keyboard.press("Enter")
    lock_final(page, 4, 80)
    page.keyboard.type("c595\n")
    expect(page.get_by_role("alert")).to_contain_text("Give the reason")
    page.keyboard.type("Wrong key\n")
    expect(page.locator(".rv-locked")).to_contain_text("Final read, corrected")
    go(page, "See the results")
    click(page, "End my reading and open it")
    before, after = rows_of(saved(page, "Reads (CSV)"))
    expected = {"corads": "5", "score": "85.0", "rsna": "typical", "severity": "10"}
    expected |= {"left_lower": "4", "mark_slice": "6", "note": "Two\nlines, 5 words"}
    assert {name: before[name] for name in expected} == expected
    assert (after["score"], after["correction"], after["usefulness_vgg16"]) == (
        "95.0",
        "Wrong key",
        "4",
    )


def test_a_second_tab_and_a_double_click_make_no_second_read(server, open_page, phantoms):
    lead = open_page(f"{server.url}#review")
    (link,) = make_session(lead, phantoms, ["Reader 1"])
    tab, stale = open_page(link), open_page(link)
    for page, typed in ((tab, "480"), (stale, "220")):
        wait_for_case(page, "before")
        page.keyboard.type(typed)
    tab.get_by_role("button", name="Lock the blinded read").dblclick()
    wait_for_case(tab, "after")
    stale.keyboard.press("Enter")
    expect(stale.get_by_role("alert")).to_contain_text("already locked")
    expect(stale.locator(".rv-locked")).to_contain_text("CO-RADS 4")
    go(lead, "Audit trail")
    expect(lead.get_by_role("row", name="locked the read")).to_have_count(1)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_disk_that_takes_no_more_keeps_what_the_reader_typed(server, open_page, phantoms):
    (link,) = make_session(open_page(f"{server.url}#review"), phantoms, ["Reader 1"])
    page = open_page(link)
    wait_for_case(page, "before")
    page.keyboard.type("480nA long note")
    pid = server.process.pid
    limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        page.keyboard.press("Control+Enter")
        expect(page.get_by_role("alert")).to_contain_text("Nothing was saved")
    finally:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
    expect(page.locator(".rv-model")).to_have_count(0)
    expect(page.get_by_role("textbox", name="Note")).to_have_value("A long note")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".rv-locked")).to_contain_text("A long note")
