"""Drives the review pages in Chromium."""

import csv
import io

from playwright.sync_api import expect


def make_session(page, folder, readers=(), *, lead_reads=False, truth=None, owner_key=None):
    """From the empty form to the lead's overview. Returns the readers' links, in order."""
    page.set_input_files("#review-folder", folder)
    if truth:
        page.set_input_files("#review-truth", truth)
    if owner_key:
        page.get_by_label("Owner key").fill(owner_key)
    page.get_by_label("Readers, one a line").fill("\n".join(readers))
    page.get_by_label("I read the cases too").set_checked(lead_reads)
    click(page, "Make the session")
    expect(page.get_by_label("The lead's link", exact=True)).to_be_visible()
    return [link.input_value() for link in page.get_by_label("Reading link of").all()]


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def confirm(page, name):
    click(page.get_by_role("dialog"), name)
    expect(page.get_by_role("dialog")).to_be_hidden()


def wait_for_case(page, phase):
    """Until a case is painted and asks for this phase. Returns its number."""
    case = page.locator(f".rv-card[aria-busy=false] .rv-case[data-phase={phase}]")
    expect(case).to_be_visible()
    page.evaluate("new Promise(requestAnimationFrame)")
    expect(page.locator(".rv .cf-viewer:not([data-slice=''])[data-slice]")).to_be_visible()
    return int(case.get_attribute("data-case"))


def lock_blinded(page, corads, score):
    """By keyboard alone. Returns the case's number."""
    case = wait_for_case(page, "before")
    page.keyboard.type(f"{corads}{score}\n")
    assert wait_for_case(page, "after") == case
    return case


def lock_final(page, corads, score):
    case = wait_for_case(page, "after")
    page.keyboard.type(f"{corads}{score}v42\n")
    expect(page.get_by_role("button", name=f"Case {case:03}, read")).to_be_visible()


def expect_progress(page, done, total):
    expect(page.locator("#review-progress")).to_have_text(f"{done} of {total} read")


def saved(page, button):
    with page.expect_download() as download:
        click(page, button)
    return download.value.path()


def rows_of(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))


def go(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def stored_reads(lead):
    go(lead, "Results")
    return rows_of(saved(lead, "Reads (CSV)"))


def delay_requests(page, milliseconds):
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    unlimited = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", unlimited | {"latency": milliseconds})


def read_unassisted(page, cases, keys):
    for done in range(1, cases + 1):
        wait_for_case(page, "before")
        page.keyboard.type(keys)
        expect_progress(page, done, cases)
