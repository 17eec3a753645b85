"""Many scans on one page, their names, and the user's work through cuts, reloads and mistakes."""

import csv
import io
import json
import re
import threading
import zipfile

import numpy as np
import pydicom
import pytest
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader

from covfuse.scans.window import display_grey
from covfuse.ui.scan import downloads, worklist_routes
from tests.scans.files import chest, write_series, write_zip
from tests.ui import steps
from tests.ui.running import wait_until

GREYS = (50, 90, 10, 70, 30)


@pytest.fixture
def pictures(scripted, tmp_path):
    """Each is as likely COVID, in percent, as it is bright."""
    scripted.p_covid = lambda scan: float(scan.pixels[0, 0]) / 100
    paths = [tmp_path / f"{letter}.png" for letter in "abcde"]
    for path, grey in zip(paths, GREYS, strict=True):
        Image.new("L", (32, 32), grey).save(path)
    return paths


def expect_order(page, *numbers):
    expect(page.locator(".cf-worklist-scan strong")).to_have_text([f"Scan {n}" for n in numbers])


def test_many_slices_are_all_scored_and_sort_and_export_as_one_table(page, pictures):
    steps.read_scan(page, *pictures)
    expect(page.locator("#worklist-tally")).to_have_text("5 scans · 2 COVID · 1 uncertain")
    expect(steps.row(page, 2)).to_have_text("Scan 2COVID90%20%b.png")
    expect(steps.row(page, 2).locator("img")).to_have_js_property("naturalWidth", 64)
    for order in ((2, 4, 1, 5, 3), (3, 5, 1, 4, 2)):
        page.get_by_role("button", name="COVID", exact=True).click()
        expect_order(page, *order)

    download = steps.save_from(page, "Table, with names")
    rows = list(csv.DictReader(download.path().read_text("utf-8-sig").splitlines()))
    assert "names" in download.suggested_filename and len(rows) == 5
    assert [rows[0][key] for key in ("scan", "file", "verdict", "p_covid")] == [
        "Scan 3",
        "c.png",
        "non-COVID",
        "0.1",
    ]


def test_it_works_by_keyboard(page, pictures):
    steps.read_scan(page, *pictures)
    page.keyboard.press("ArrowDown")
    expect(page.locator("#p-covid")).to_have_text("90%")
    for key in ("Space", "End", "Shift+ArrowUp"):
        page.keyboard.press(key)
    page.once("dialog", lambda dialog: dialog.accept())
    page.keyboard.press("Delete")
    expect_order(page, 1, 3)
    page.keyboard.press("Enter")
    expect(page.get_by_role("application")).to_be_focused()


def test_later_uploads_join_it_and_it_fills_as_results_come(scripted, page, picture, series):
    scripted.hold_series_at(20)
    steps.choose(page, *series)
    expect(page.locator("#scan-progress")).to_contain_text("Scored 20 of 32")
    assert steps.read_scan(page, picture) == "COVID"
    expect(steps.row(page, 1)).to_contain_text("20 of 32")
    scripted.released.set()
    expect(steps.row(page, 1)).to_contain_text("COVID90%")
    steps.row(page, 1).click()
    expect(page.locator("#verdict")).to_contain_text("Right lung30%")


def test_a_reload_keeps_the_worklist_the_open_scan_and_the_tab(page, pictures):
    steps.read_scan(page, *pictures)
    steps.row(page, 4).click()
    page.get_by_role("tab", name="About the model").click()
    page.reload()
    expect(page.locator(".cf-about")).to_be_visible()
    page.get_by_role("tab", name="Read a scan").click()
    expect_order(page, 1, 2, 3, 4, 5)
    expect(page.locator("#p-covid")).to_have_text("70%")


def test_scoring_carries_on_through_a_cut_connection(scripted, page, series):
    scripted.hold_series_at(20)
    steps.choose(page, *series)
    expect(page.locator("#scan-progress")).to_contain_text("Scored 20 of 32")
    page.evaluate("window.isSamePage = true")
    page.context.set_offline(True)
    expect(page.locator("#scan-offline")).to_be_visible()
    page.keyboard.press("End")
    expect(page.locator("[data-pane=original]")).to_contain_text("can't be reached")
    scripted.released.set()
    page.context.set_offline(False)
    assert steps.wait_for_verdict(page) == "COVID"
    steps.expect_slice(page, 31)
    expect(page.locator("#scan-offline")).to_be_hidden()
    assert page.evaluate("window.isSamePage")


def test_an_upload_or_a_download_that_fails_offers_to_try_again(page, picture):
    page.route(re.compile("/uploads"), lambda route: route.abort(), times=1)
    steps.choose(page, picture)
    page.get_by_role("button", name="Try again").click()
    assert steps.wait_for_verdict(page) == "COVID"
    page.route(re.compile("/reports/"), lambda route: route.abort(), times=1)
    page.get_by_role("button", name="PDF").click()
    assert steps.save_from(page, "Try again").path().read_bytes().startswith(b"%PDF")


def test_two_patients_are_told_apart_and_reports_hold_no_path_unless_asked(page, tmp_path):
    polish = {"PatientName": "Wałęsa^Łukasz", "SpecificCharacterSet": "ISO_IR 192"}
    files = write_series(tmp_path / "Lukasz_Walesa", chest(6), **polish)
    files += write_series(tmp_path / "Other", chest(7), PatientID="ID-0815")
    members = {f"{path.parent.name}/{path.name}": path for path in files}
    steps.read_scan(page, write_zip(tmp_path / "two.zip", members))
    expect(steps.row(page, 1)).to_have_text(re.compile("Scan 1 · Patient 1.*two.zip/Lukasz_Walesa"))
    expect(steps.row(page, 2)).to_have_text(re.compile("Scan 2 · Patient 2.*two.zip/Other"))
    assert not re.search("Wałęsa|WAŁĘSA|Testname|ID-4711|ID-0815|19500203", page.content())

    def saved_texts():
        pdf, *others = (steps.save_from(page, kind) for kind in ("PDF", "CSV", "JSON"))
        words = "".join(each.extract_text() for each in PdfReader(pdf.path()).pages)
        return [pdf.suggested_filename, words, *(each.path().read_text() for each in others)]

    name, *anonymous = saved_texts()
    assert name == "scan-1-report.pdf" and json.loads(anonymous[2])["series"] == "Scan 1"
    assert all("Scan 1" in text and not re.search(r"Walesa|two\.zip", text) for text in anonymous)
    page.get_by_label("Put file names").check()
    assert all("Walesa" in text for text in saved_texts())


def test_pictures_can_be_parted_and_joined_again(page, tmp_path):
    for number, scan in enumerate(chest(64)[20:24]):
        Image.fromarray(display_grey(scan)).save(tmp_path / f"{number}.png")
    steps.read_scan(page, *sorted(tmp_path.iterdir()))
    expect(page.locator("#verdict")).to_contain_text("taken as one scan")
    page.get_by_role("button", name="Score each picture alone").click()
    expect_order(page, 2, 3, 4, 5)
    steps.select_scans(page, 3, 4, 5)
    page.get_by_role("button", name="Take as one scan").click()
    expect_order(page, 2, 6)
    expect(page.locator("#scan-name")).to_have_text("1.png to 3.png · 3 slices")
    assert steps.wait_for_verdict(page) and steps.painted(page).any()


def test_an_archive_goes_once_unpacked_and_a_closed_scan_leaves_nothing(
    page, series, tmp_path, uploads_on_disk
):
    (folder := tmp_path / "Named Folder").mkdir()
    write_zip(folder / "study.zip", {path.name: path for path in series[:8]})
    write_series(folder, chest(6), "loose", PatientID="other")
    before = uploads_on_disk()
    page.wait_for_selector("[data-ready]")
    page.set_input_files("#scan-folder", folder)
    expect(page.locator("#worklist-tally")).to_have_text(re.compile("^2 scans"))
    assert "study.zip" not in uploads_on_disk() and "loose0" in uploads_on_disk()
    with steps.opening_another(page):
        page.get_by_role("button", name="Close and delete").click()
    assert steps.wait_for_verdict(page) and steps.painted(page).any()
    page.get_by_role("button", name="Close and delete").click()
    expect(steps.canvas(page)).to_be_hidden()
    assert len(uploads_on_disk() - before) == 1, "the worklist's own empty folder"


def test_cancelling_while_it_is_read_deletes_the_upload_at_once(
    page, picture, tmp_path, uploads_on_disk, monkeypatch
):
    reading, released, read_entries = (
        threading.Event(),
        threading.Event(),
        worklist_routes.read_entries,
    )

    def read_slowly(*arguments, **options):
        upload = read_entries(*arguments, **options)
        reading.set()
        released.wait(60)
        return upload

    monkeypatch.setattr(worklist_routes, "read_entries", read_slowly)
    (path := tmp_path / "cancelled.png").write_bytes(picture.read_bytes())
    steps.choose(page, path)
    assert reading.wait(60) and path.name in uploads_on_disk()
    page.get_by_role("button", name="Cancel the upload").click()
    wait_until(lambda: path.name not in uploads_on_disk(), "the upload is deleted")
    released.set()
    steps.read_scan(page, picture)
    expect(page.locator("#scan-label")).to_have_text("Scan 1")


@pytest.mark.parametrize("interruption", ["close", "another scan"])
def test_a_download_is_whole_whatever_comes_next(page, series, picture, monkeypatch, interruption):
    released, dicom_zip = threading.Event(), downloads.dicom_zip
    monkeypatch.setattr(
        downloads, "dicom_zip", lambda *given: released.wait(60) and dicom_zip(*given)
    )
    steps.read_scan(page, *series[10:16])
    with page.expect_download() as started:
        page.get_by_role("button", name="DICOM").click()
        if interruption == "close":
            page.get_by_role("button", name="Close and delete").click()
        else:
            steps.read_scan(page, picture)
        released.set()
    capture = zipfile.ZipFile(started.value.path()).read("vgg-16_0003.dcm")
    assert np.ptp(pydicom.dcmread(io.BytesIO(capture)).pixel_array[300:500]) > 200
