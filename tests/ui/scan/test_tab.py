"""How answers and bad input appear on the page."""

import io
import json
import re
import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader

from covfuse.model.prediction import Refusal
from covfuse.reports.overlay import with_legend
from covfuse.reports.wording import BACKBONES_DISAGREE, OTHER_OPACITY, OUTSIDE_LUNGS
from tests.scans.files import chest, write_dicom, write_series, write_zip
from tests.ui import steps


def test_an_uncertain_slice_shows_each_backbone_and_their_disagreement(scripted, page, picture):
    scripted.p_covid = lambda scan: 0.55
    scripted.backbones = {"vgg16": 0.81, "resnet50": 0.23}
    assert steps.read_scan(page, picture) == "uncertain"
    figures = dict(
        zip(
            *(page.locator(f"#verdict {tag}").all_inner_texts() for tag in ("dt", "dd")),
            strict=True,
        )
    )
    assert figures == {
        "COVID": "55%",
        "non-COVID": "45%",
        "VGG-16": "81%",
        "ResNet-50": "23%",
        "Both lungs": "20%",
    }
    expect(page.locator("#verdict")).to_contain_text(BACKBONES_DISAGREE)


def test_a_refused_slice_has_a_reason_and_no_probability_or_overlay(scripted, page, picture):
    scripted.p_covid = lambda scan: None
    assert steps.read_scan(page, picture) == "refused"
    expect(page.locator("#verdict h2")).to_have_text(OUTSIDE_LUNGS)
    expect(page.locator("#verdict")).to_contain_text(Refusal.NO_LUNG.value)
    assert "%" not in page.inner_text("#verdict")
    expect(page.locator("[data-pane=vgg16]")).to_contain_text("Not scored")
    expect(page.get_by_role("button", name="VGG-16 PNG")).to_be_disabled()


def test_a_bad_file_names_its_cause_and_leaves_the_open_scan_alone(page, picture, tmp_path):
    bad = {
        "empty.png": (b"", "empty"),
        "half.png": (picture.read_bytes()[:3000], "cut off"),
        "notes.png": (b"Not a picture at all.", "not"),
    }
    for name, (content, cause) in bad.items():
        assert steps.read_scan(page, picture) == "COVID"
        expect(page.locator("#scan-error")).to_be_hidden()
        (tmp_path / name).write_bytes(content)
        steps.choose(page, tmp_path / name)
        expect(page.locator("#scan-error")).to_contain_text(name)
        assert cause in page.inner_text("#scan-error").removeprefix(name)
        assert steps.save_from(page, "PDF").path().read_bytes().startswith(b"%PDF")


def test_a_fault_in_the_model_is_shown_and_can_be_retried(scripted, page, picture):
    scripted.p_covid = lambda scan: 1 / 0
    steps.choose(page, picture)
    expect(page.locator("#scan-error")).to_contain_text("Scoring failed")
    scripted.reset()
    page.get_by_role("button", name="Score again").click()
    assert steps.wait_for_verdict(page) == "COVID"


@pytest.mark.parametrize("event", ["drop", "paste"])
def test_a_picture_can_be_dropped_or_pasted_and_its_name_stays_text(page, picture, event):
    page.wait_for_selector("[data-ready]")
    page.evaluate(
        """([type, bytes]) => {
          const data = new DataTransfer();
          data.items.add(new File([Uint8Array.from(bytes)], "Müller &amp; ${1} 肺.png"));
          document.body.dispatchEvent(type === "drop"
            ? new DragEvent(type, { dataTransfer: data, bubbles: true })
            : new ClipboardEvent(type, { clipboardData: data, bubbles: true }));
        }""",
        [event, list(picture.read_bytes())],
    )
    assert steps.wait_for_verdict(page) == "COVID"
    expect(page.locator("#scan-name")).to_have_text("Müller &amp; ${1} 肺.png")


def test_a_dropped_folder_is_read_whole(page, tmp_path):
    # More files than the browser lists in one go.
    write_series(tmp_path / "study" / "axial", chest(104, size=32))
    page.wait_for_selector("[data-ready]")
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(tmp_path / "study")], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 200, "data": data})
    expect(page.locator("#scan-name")).to_contain_text("104 slices")
    steps.wait_for_verdict(page)


def test_a_series_streams_can_be_cancelled_and_then_finished(scripted, page, series):
    scripted.hold_series_at(20)
    steps.choose(page, *series)
    expect(page.locator("#scan-progress")).to_contain_text("Scored 20 of 32")
    expect(page.locator("#scan-viewer .cf-viewer")).to_have_attribute("data-maps", "true")
    page.keyboard.press("End")
    expect(page.locator("[data-pane=vgg16]")).to_contain_text("No map yet")

    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#scan-progress")).to_contain_text("Cancelled after 20 of 32")
    expect(page.locator("#verdict")).to_be_empty()
    expect(page.get_by_role("button", name="PDF")).to_be_disabled()

    scripted.released.set()
    page.get_by_role("button", name="Score again").click()
    assert steps.wait_for_verdict(page) == "COVID"
    assert [len(run) for run in scripted.runs if len(run) >= 20] == [21, 32]
    steps.expect_slice(page, 31)


def test_while_a_series_is_scored_only_nearby_slices_load_until_one_scrolls(scripted, page, series):
    loaded = set()
    page.on("request", lambda request: "/pixels/" in request.url and loaded.add(request.url))
    scripted.hold_series_at(20)
    steps.choose(page, *series)
    expect(page.locator("#scan-progress")).to_contain_text("Scored 20 of 32")
    expect(page.locator("#scan-viewer .cf-viewer")).to_have_attribute("data-maps", "true")
    assert {int(url.rpartition("/")[2]) for url in loaded} <= set(range(13, 20))
    with page.expect_request("**/pixels/0"):
        page.keyboard.press("ArrowDown")


def test_a_series_opens_at_its_key_slice_and_the_plot_jumps(scripted, page, series):
    worst_mm = chest(32)[22].position_mm
    scripted.p_covid = lambda scan: 0.95 - abs(scan.position_mm - worst_mm) / 500
    steps.read_scan(page, *series)
    steps.expect_slice(page, 22)
    expect(page.locator("#slice-result")).to_contain_text("Slice 23: Compatible with COVID-19")
    expect(page.locator("#verdict")).to_contain_text("Right lung30%Left lung10%")

    plot = page.locator("#scan-profile svg")
    plot.click(position={"x": plot.bounding_box()["width"] * 8 / 31, "y": 20})
    steps.expect_slice(page, 8)
    page.locator("#key-slices button").first.click()
    steps.expect_slice(page, 22)
    page.keyboard.press("ArrowDown")
    steps.expect_slice(page, 23)


def test_a_probability_is_not_rounded_up_to_a_threshold_and_another_opacity_is_named(
    scripted, page, picture
):
    scripted.p_covid = lambda scan: 0.597
    scripted.changes = {"other_opacity_share": 0.1}
    assert steps.read_scan(page, picture) == "uncertain"
    assert (page.inner_text("#p-covid"), page.inner_text("#p-non-covid")) == ("59%", "41%")
    expect(page.locator("#verdict")).to_contain_text(OTHER_OPACITY)


def test_the_plot_breaks_where_slices_are_missing_and_the_ends_are_outside_the_lungs(
    scripted, page, series
):
    top_mm = chest(32)[2].position_mm
    scripted.p_covid = lambda scan: None if scan.position_mm > top_mm else 0.9
    steps.read_scan(page, *series[:12], *series[16:])
    assert page.get_attribute(".cf-profile-curve", "d").count("M") == 2
    page.keyboard.press("Home")
    expect(page.locator("#slice-result")).to_have_text(f"Slice 1: {OUTSIDE_LUNGS}")


def test_no_side_or_direction_is_named_where_the_anatomy_is_turned(scripted, page, series):
    scripted.changes = {"quarter_turns": 2}
    steps.read_scan(page, *series)
    expect(page.locator("#verdict")).to_contain_text("orientation is in doubt")
    expect(page.locator("#verdict")).to_contain_text("Both lungs20%")
    expect(page.locator(".cf-pane-side:visible")).to_have_count(0)
    assert not re.search("Right|Left|Head|Feet", page.inner_text(".cf-scan"))


def test_skipped_files_are_counted_one_by_one(page, picture, tmp_path):
    notes = [tmp_path / f"{number}.txt" for number in range(12)]
    for path in notes:
        path.write_text("No scan")
    steps.read_scan(page, picture, *notes)
    expect(page.locator("#scan-skipped summary")).to_have_text("12 files skipped")


def saved_picture(page, button):
    return np.asarray(Image.open(steps.save_from(page, button).path())).astype(int)


def test_a_png_and_a_pdf_have_the_window_on_screen_and_true_proportions(page, tmp_path):
    halves = np.tile(np.repeat([-900, 100], 200), (200, 1))
    steps.read_scan(page, write_dicom(tmp_path / "a.dcm", halves, PixelSpacing=[1.4, 0.7]))
    page.keyboard.press("m")
    saved = saved_picture(page, "VGG-16 PNG")
    assert saved[390, [100, 300], 0].tolist() == [0, 166]
    (report_page,) = PdfReader(steps.save_from(page, "PDF").path()).pages
    greys = {
        np.asarray(each.image)[500, 400, 0]
        for each in report_page.images
        if each.image.height == 512
    }
    assert 166 in greys


def test_an_overlay_that_is_off_is_saved_without_a_legend_and_does_not_carry_over(page, picture):
    steps.read_scan(page, picture)
    page.get_by_label("Opacity").fill("0")
    assert not steps.coloured(saved_picture(page, "VGG-16 PNG")).any()
    steps.read_scan(page, picture)
    assert steps.coloured(steps.painted(page, "vgg16")).any()
    assert steps.coloured(saved_picture(page, "VGG-16 PNG")[:256]).any()


def test_overlays_download_lossless_at_the_pictures_size_above_a_legend(page, picture):
    steps.read_scan(page, picture)
    page.get_by_label("Opacity").fill("100")
    download = steps.save_from(page, "VGG-16 PNG")
    assert download.suggested_filename == "scan-1-vgg16.png"
    saved, source = np.asarray(Image.open(download.path())), np.asarray(Image.open(picture))
    np.testing.assert_array_equal(saved[320:512, :, 0], source[320:])
    np.testing.assert_array_equal(saved[512:], with_legend(saved[:512], "VGG-16")[512:])
    assert len(np.unique(saved[64:192, 64:192].reshape(-1, 3), axis=0)) == 1


def test_a_zip_gives_every_report(page, series, tmp_path):
    steps.read_scan(page, write_zip(tmp_path / "study.zip", {path.name: path for path in series}))
    pdf, csv, record, dicom = (
        steps.save_from(page, name).path().read_bytes()
        for name in ("PDF", "CSV", "JSON", "DICOM, with the patient's identifiers")
    )
    assert pdf.startswith(b"%PDF")
    assert len(csv.splitlines()) == 1 + 32
    assert len(json.loads(record)["slices"]) == 32
    assert "report.dcm" in zipfile.ZipFile(io.BytesIO(dicom)).namelist()


def test_nothing_overflows_a_phone(scripted, open_page, series):
    page = open_page(scripted.url, viewport={"width": 340, "height": 700}, color_scheme="dark")
    steps.read_scan(page, *series)
    steps.read_scan(page, *series[:20])
    boxes = page.locator(".cf-reading *:visible").evaluate_all(
        "(nodes) => nodes.map((node) => node.getBoundingClientRect().right)"
    )
    assert max(boxes) <= 340
