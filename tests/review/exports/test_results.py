import csv
import io
import re
from dataclasses import replace

import pytest
from matplotlib.axes import Axes
from PIL import Image
from pypdf import PdfReader

from covfuse import InputError
from covfuse.review.exports.pdf import results_pdf
from covfuse.review.exports.plots import result_plots
from covfuse.review.exports.reads import imrmc_input, reads_csv
from covfuse.review.exports.tables import result_tables
from covfuse.review.reads_table import read_study
from covfuse.review.stats.analysis import analyse
from covfuse.review.stats.study import ReadRow, Study
from tests.review.stats.simulated import simulated_study, study_of


def test_the_csv_reads_back_to_the_same_results(tmp_path):
    study = replace(simulated_study(missing=0.1), name="", model_version="")
    (tmp_path / "reads.csv").write_bytes(reads_csv(study))
    assert analyse(read_study(tmp_path / "reads.csv")) == analyse(study)


def test_names_and_notes_in_the_csv_are_not_formulas():
    read = ReadRow("=1+1", "Case 1", "before", 3, more_columns={"note": "@SUM(A1), 磨玻璃"})
    (row,) = csv.DictReader(io.StringIO(reads_csv(Study([read])).decode("utf-8-sig")))
    assert (row["reader"], row["note"]) == ("'=1+1", "'@SUM(A1), 磨玻璃")


def test_imrmc_input_counts_what_it_lists():
    lines = imrmc_input(study_of(["5103"], ["42.."], truth="101.")).decode().splitlines()
    assert lines[1:] == [
        *("N0: 1", "N1: 1", "NR: 1", "NM: 2", "BEGIN DATA:"),
        *("-1,C_Case+1,0,1", "-1,C_Case+2,0,0"),
        *("R_Reader+1,C_Case+1,before,5.0", "R_Reader+1,C_Case+2,before,1.0"),
        *("R_Reader+1,C_Case+1,after,4.0", "R_Reader+1,C_Case+2,after,2.0"),
    ]


def test_no_name_can_break_an_imrmc_row_or_merge_with_another():
    names = ["-1", "a,b", "a b", "ab", "a\nb", "读者"]
    reads = [ReadRow(name, case, "before", 3) for name in names for case in "xy"]
    rows = imrmc_input(Study(reads, {"x": True, "y": False})).decode("ascii").splitlines()[8:]
    assert [row.count(",") for row in rows] == [3] * len(reads)
    assert len({row.split(",")[0].replace(" ", "") for row in rows} - {"-1"}) == len(names)


@pytest.mark.parametrize("truth", ["", "11"])
def test_imrmc_input_needs_both_classes(truth):
    with pytest.raises(InputError, match="Add the truth"):
        imrmc_input(study_of(["15"], truth=truth))


def test_the_pdf_holds_every_figure_and_plot_and_names_as_written():
    study = simulated_study(readers=3, cases=20)
    names = {"Reader 1": "Читатель <b>1", "Reader 2": "读者$^$"}
    study = replace(
        study, reads=[replace(r, reader=names.get(r.reader, r.reader)) for r in study.reads]
    )
    results = analyse(study)
    pages = PdfReader(io.BytesIO(results_pdf(study, results))).pages
    text = "".join("".join(page.extract_text().split()) for page in pages)
    cells = [cell for table in result_tables(results) for row in table.rows for cell in row]
    assert [cell for cell in (*cells, "test-1") if "".join(cell.split()) not in text] == []
    assert sum(len(page.images) for page in pages) == 5


@pytest.mark.parametrize(
    ("study", "titles"),
    [
        (Study([]), []),
        (study_of(["00"], truth="01"), ["CO-RADS categories"]),
        (study_of(after=["15"], truth="11"), ["Accuracy", "CO-RADS categories"]),
    ],
)
def test_only_plots_with_something_in_them_are_drawn(study, titles):
    results = analyse(study)
    plots = result_plots(results)
    assert [plot.title for plot in plots] == titles
    assert all(Image.open(io.BytesIO(plot.png)).width > 800 for plot in plots)
    assert results_pdf(study, results).startswith(b"%PDF")


def pdf_text(study):
    pages = PdfReader(io.BytesIO(results_pdf(study, analyse(study)))).pages
    return " ".join(" ".join(page.extract_text().split()) for page in pages)


def test_the_pdf_tells_settled_disagreements_from_open_ones():
    text = pdf_text(study_of(["15", "51"], consensus={"Case 1": 2}))
    first, second = text.split("Case 1")[1].split("Case 2")
    assert ("CO-RADS 2" in first, "Open" in first, "Open" in second) == (True, False, True)


def test_an_unassisted_study_speaks_of_no_before_or_after():
    text = pdf_text(study_of(["1524", "5124"], truth="0101", phases=("before",)))
    assert "Accuracy without the model" in text
    assert not re.search("(?i)before|after", text)


def test_a_long_name_is_whole_in_the_plots(monkeypatch):
    name, drawn = "Reader with a long name, from the second of the two sites", []
    monkeypatch.setattr(Axes, "set_yticks", lambda _, at, labels, **more: drawn.extend(labels))
    result_plots(analyse(Study([ReadRow(name, "a", "before", 5)], {"a": True})))
    assert drawn[0].replace("\n", " ") == name
