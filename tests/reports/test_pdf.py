import io
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from pypdf import PdfReader

from covfuse import InputError
from covfuse.model.bundle.schema import Calibration, SeriesRule, Thresholds
from covfuse.reports.naming import Naming
from covfuse.reports.panels import SIDE_PX, View, panels
from covfuse.reports.pdf import fonts, report_pdf
from covfuse.reports.pdf.layout import build_pdf, table, text
from covfuse.reports.wording import CAVEATS, HEADLINES, OTHER_OPACITY
from covfuse.scans.phantom import phantom_slice
from covfuse.scans.window import Window
from tests.reports.scored import THRESHOLDS, VERSION, scored_series, scored_slice


def words(pdf):
    return " ".join(
        " ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages
    )


def pictures(pdf):
    return [np.asarray(i.image) for page in PdfReader(io.BytesIO(pdf)).pages for i in page.images]


@pytest.fixture(scope="module")
def series_pdf(series_result):
    return report_pdf(series_result, VERSION, THRESHOLDS)


def test_a_series_report_has_the_verdict_warnings_model_and_caveats(series_pdf):
    expected = [HEADLINES["COVID"], "91%", "Right lung: 24% · Left lung: 18%", "A gap of 20 mm."]
    expected += ["Slice 3 of 5, at -10 mm", "2 outside the lungs", VERSION, *CAVEATS]
    assert [phrase for phrase in expected if phrase not in words(series_pdf)] == []


def test_its_key_images_are_embedded_at_full_size_and_look_the_same(series_result, series_pdf):
    embedded = pictures(series_pdf)
    for index in series_result.key_slices:
        shown = panels(series_result, index)
        assert list(shown) == ["Original", "VGG-16", "ResNet-50"]
        for panel in shown.values():
            errors = (
                abs(panel - each.astype(int)) for each in embedded if each.shape == panel.shape
            )
            assert any(error.mean() < 1 and error.max() < 32 for error in errors)


def test_it_does_not_identify_the_patient(series_pdf):
    everything = f"{words(series_pdf)} {PdfReader(io.BytesIO(series_pdf)).metadata}".casefold()
    assert [word for word in ("müller", "zoë", "48213", "1961") if word in everything] == []


def test_a_series_is_shown_against_its_own_thresholds_with_any_other_opacity(series_result):
    rule = SeriesRule(low=0.2, high=0.823, calibration=Calibration(), least_share=0.001)
    result = replace(series_result, verdict="uncertain", p_covid=0.821, has_other_opacity=True)
    said = words(report_pdf(result, VERSION, Thresholds(low=0.3, high=0.7, series=rule)))
    assert "Probability of COVID 81% Probability of non-COVID 19%" in said
    assert "A series is non-COVID below 20%, COVID from 82%" in said
    assert "A slice is non-COVID below 30%, COVID from 70%" in said
    assert OTHER_OPACITY in said


def test_it_gives_the_path_only_when_asked(series_result, series_pdf):
    assert "Scan 1" in words(series_pdf)
    named = report_pdf(series_result, VERSION, THRESHOLDS, Naming(7, with_paths=True))
    assert f"Scan 7: {series_result.name}" in words(named)


def test_it_shows_the_window_and_opacity_of_the_view(series_result):
    view = View(Window(level=2000, width=10), opacity=0)
    shown = pictures(report_pdf(series_result, VERSION, THRESHOLDS, view=view))
    assert {picture.shape for picture in shown} == {(SIDE_PX, SIDE_PX, 3)}, "no legend"
    assert max(picture[40:].max() for picture in shown) < 8, "black, with no heat"


def test_files_that_went_after_scoring_give_an_error_and_no_blank_report(tmp_path):
    result = scored_series(tmp_path / "scan")
    shutil.rmtree(tmp_path / "scan")
    with pytest.raises(InputError, match="deleted after it was scored"):
        report_pdf(result, VERSION, THRESHOLDS)


def test_a_lone_slice_is_reported_on_one_page_with_its_own_verdict(tmp_path):
    result = scored_slice(tmp_path / "a.png", phantom_slice(size=96))
    pdf = report_pdf(result, VERSION, THRESHOLDS)
    assert len(PdfReader(io.BytesIO(pdf)).pages) == 1
    assert HEADLINES["non-COVID"] in words(pdf) and "disagree" in words(pdf)
    assert "too small a part" not in words(pdf)


def test_a_refusal_has_its_reason_and_no_probability_or_overlay(tmp_path):
    result = scored_slice(tmp_path / "neck.png", phantom_slice(position_mm=150, size=96))
    pdf = report_pdf(result, VERSION, THRESHOLDS)
    assert "no aerated lung" in words(pdf) and "%" not in words(pdf)
    assert len(pictures(pdf)) == 1


def test_heat_lies_on_the_lesion_and_oblong_pixels_keep_their_proportions(tmp_path):
    result = scored_series(tmp_path / "scan", PixelSpacing=[2, 4])
    original, heated, _ = panels(result, 2).values()
    picture_rows = np.flatnonzero(original[:, SIDE_PX // 2, 0])
    assert len(picture_rows) == pytest.approx(SIDE_PX / 2, abs=2)
    assert 90 < np.median(original[(heated != original).any(axis=2)]) < 170, "ground glass"


def test_sides_are_named_only_where_the_file_gives_them(series_result):
    frames = tuple(replace(frame, is_oriented=False) for frame in series_result.series.frames)
    result = replace(series_result, series=replace(series_result.series, frames=frames))
    assert "Right lung" not in words(report_pdf(result, VERSION, THRESHOLDS))
    corner = np.s_[:40, :40]
    assert panels(result, 2)["Original"][corner].max() < 100
    assert panels(series_result, 2)["Original"][corner].max() == 255


@pytest.mark.parametrize("has_other_fonts", [True, False])
@pytest.mark.parametrize(
    "name", ["Срез Ελλάδα Şükrü", "胸部テスト판독", '<img src="x"/> &amp; <b>']
)
def test_users_text_survives_as_text(name, has_other_fonts, monkeypatch):
    if not has_other_fonts:
        monkeypatch.setattr(fonts, "_installed_fonts", list)
    assert name.replace(" ", "") in words(build_pdf("t", [text(name)])).replace(" ", "")


def test_right_to_left_text_is_joined_and_ordered_for_print():
    assert "םולש" in text("שלום").getPlainText()
    assert text("باب").getPlainText() == "\ufe8f\ufe8e\ufe91"


def test_a_character_with_no_font_is_written_as_its_code():
    assert "a[U+0007][U+DCE9][U+10FFFD]" in words(build_pdf("t", [text("a\a\udce9\U0010fffd")]))


def test_a_very_long_cell_does_not_stop_the_report():
    rows = [("x" * 5000, "word " * 5000, "last")]
    assert "last" in words(build_pdf("t", [table(("a", "b", "c"), rows)]))


def test_reports_made_at_once_do_not_mix():
    names = [f"Читатель {n} {chr(0x3B1 + n)}" for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        pdfs = pool.map(lambda name: build_pdf("t", [text(name)]), names)
    assert all(name in words(pdf) for name, pdf in zip(names, pdfs, strict=True))
