"""The JSON records and the CSV."""

import csv
import io
import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covfuse.model.prediction import LungArea
from covfuse.model.series_rule import judge_series
from covfuse.reports.csv_file import csv_bytes
from covfuse.reports.naming import Naming
from covfuse.reports.records import result_record
from covfuse.reports.slice_table import slices_csv
from covfuse.scans.phantom import phantom_slice
from tests.reports.scored import THRESHOLDS, VERSION, scored_slice


def parsed(content, delimiter=","):
    return list(
        csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), delimiter=delimiter)
    )


def test_a_series_record_is_json_with_a_row_for_every_slice(series_result):
    record = json.loads(json.dumps(result_record(series_result, VERSION), allow_nan=False))
    assert (record["verdict"], record["p_covid"], record["model"]) == ("COVID", 0.91, VERSION)
    assert [row["position_mm"] for row in record["slices"]] == [150, 70, -10, -90, -170]
    assert record["key_slices"] == [3, 4]
    key, refused = record["slices"][2], record["slices"][0]
    assert (key["slice"], key["p_covid"]) == (3, series_result.slices[2].p_covid)
    assert (key["p_covid_vgg16"], key["p_covid_resnet50"]) == (0.75, 0.25)
    assert (refused["verdict"], refused["p_covid"], refused["p_non_covid"]) == (
        "refused",
        None,
        None,
    )
    assert (refused["is_outside_lungs"], key["is_outside_lungs"]) == (True, False)


def test_no_record_names_a_side_or_a_position_that_is_in_doubt(series_result):
    turned = [replace(each, quarter_turns=2) for each in series_result.slices]
    record = result_record(judge_series(series_result.series, turned, THRESHOLDS), VERSION)
    doubtful = "right_affected_share", "left_affected_share", "position_mm"
    assert {each.get(key) for each in (record, *record["slices"]) for key in doubtful} == {None}
    assert record["affected_share"] > 0


def test_a_lung_that_is_absent_or_not_measured_has_no_share(series_result):
    lungs = {"right_lung": LungArea(0, 0), "left_lung": LungArea(50, None)}
    only = replace(series_result.slices[2], **lungs)
    record = result_record(replace(series_result, slices=(only,)), VERSION)
    assert [value for key, value in record.items() if "share" in key] == [None] * 3


def test_the_csv_has_the_records_values_and_not_the_patient(series_result):
    content = slices_csv(series_result, VERSION)
    header, *rows = parsed(content)
    row = dict(zip(header, rows[2], strict=True))
    assert len(rows) == 5
    assert float(row["p_covid"]) == series_result.slices[2].p_covid
    assert (row["position_mm"], row["series_verdict"]) == ("-10.0", "COVID")
    assert (row["file"], row["scan"]) == ("", "Scan 1")


def test_a_lone_slice_keeps_its_own_verdict_and_its_name_stays_text(tmp_path):
    result = scored_slice(tmp_path / "=1+1.png", phantom_slice(size=96))
    row = dict(zip(*parsed(slices_csv(result, VERSION, Naming(with_paths=True))), strict=True))
    assert (row["file"], row["series_verdict"]) == ("'=1+1.png", "non-COVID")
    assert "slices" not in result_record(result, VERSION)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text('=+-@;,\t\r\n" a1'), st.sampled_from(",;\t"))
def test_no_text_becomes_a_formula_whichever_separator_the_spreadsheet_expects(text, delimiter):
    cells = [cell for row in parsed(csv_bytes([text], [["x", text]]), delimiter) for cell in row]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.parametrize("text", ['a "b", c\nd', "磨玻璃 Срез", "non-COVID"])
def test_ordinary_text_comes_back_as_it_was(text):
    assert parsed(csv_bytes(["note"], [[text]])) == [["note"], [text]]
