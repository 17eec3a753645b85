import csv
import random

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covfuse import InputError, tables
from covfuse.tables import Row, parse_label, read_table

REQUIRED = {"case": ("file name",), "truth": ("label",)}
CLEAN = "case,truth\nMüller 007,COVID\nb,non-COVID\n"
EXPECTED = [("Müller 007", True), ("b", False)]


def read(path):
    return [(row["case"], row.label("truth")) for row in read_table(path, REQUIRED)]


def saved(tmp_path, content):
    path = tmp_path / "truth.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def workbook(tmp_path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "truth.xlsx")
    return tmp_path / "truth.xlsx"


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", " , ")),
        *(CLEAN.replace("\n", ending) for ending in ("\r\n", "\r", ",,\n", "\n,\n\n")),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Truth table, ward 3, 2024\n\n" + CLEAN.replace(",", ";"),
        '"case";"truth"\n"Müller 007";"1,0"\n"b";"0,0"',
        "Label,notes,notes, File_Name\nyes,a,b,Müller 007\nLabel,notes,notes,File_Name\nno,,,b",
        "label,case,truth\nchest,Mu\u0308ller 007\u00a0,TRUE\nchest,b,FALSE",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(saved(tmp_path, content)) == EXPECTED


def test_a_workbook_is_searched_for_the_table(tmp_path):
    rows = [["Study"], [], [None, "Case", "Truth"], [None, 12.0, True], [None, "007", 0]]
    path = workbook(tmp_path, [["Read me"]], rows)
    assert read(path) == [("12", True), ("007", False)]
    assert [row.line for row in read_table(path, REQUIRED)] == [4, 5]


def test_a_table_on_two_sheets_is_not_halved_in_silence(tmp_path):
    with pytest.raises(InputError, match="several sheets"):
        read(workbook(tmp_path, [["case", "truth"], ["a", 1]], [["case", "truth"], ["b", 0]]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "It is empty"),
        ("name;result\na;1", "needs a header row with case, truth.*name, result"),
        ("case,truth\n\na,maybe", "truth.csv, row 3: truth is 'maybe'"),
        ("case,truth\nSmith, J,1", "row 2: it has more cells"),
        ("case,truth,Truth\na,1,0", "two columns are called truth"),
        ('case,truth,note\na,1,"unclosed\nb,0,', "row 2.*quotation marks"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0\0", "Save it as XLSX"),
        (b"PK\x03\x04 cut off", "can't be read as a workbook"),
    ],
)
def test_a_bad_table_names_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, content))


def test_a_missing_file_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="can't be opened"):
        read(tmp_path / "none.csv")


def test_limits_are_enforced(tmp_path, monkeypatch):
    packed = workbook(tmp_path, [["case", "truth"], *[["a", 1]] * 2000])
    monkeypatch.setattr(tables, "MAX_BYTES", 2 * packed.stat().st_size)
    monkeypatch.setattr(tables, "MAX_ROWS", 1)
    with pytest.raises(InputError, match="unpacks to more"):
        read(packed)
    with pytest.raises(InputError, match="is larger than"):
        read(saved(tmp_path, CLEAN * 5000))
    with pytest.raises(InputError, match="more than 1 rows"):
        read(saved(tmp_path, CLEAN))


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        (True, ["COVID", "Covid-19", "covid_19", "CT_COVID", "Positive", "1", "1.0", "COVID+"]),
        (False, ["non-COVID", "Non Covid", "CT_NonCOVID", "non\u2013COVID-19", "0", "COVID-"]),
        (False, ["COVID (-)", "COVID-19 negative", "Normal", "FALSE", "Negative."]),
        (None, ["", "-", "-1", "2", "0.1", "10", "COVID?", "suspected COVID", "pneumonia"]),
    ],
)
def test_label_spellings(expected, spellings):
    assert {text: parse_label(text) for text in spellings} == dict.fromkeys(spellings, expected)


def test_numbers_take_a_decimal_comma_but_are_never_guessed():
    def number(text):
        return Row("reads.csv", 2, {"score": text}).number("score")

    assert list(map(number, ["4", "72,5", "0,125", "NA", ""])) == [4, 72.5, 0.125, None, None]
    assert number("\uff17\uff12\uff0e\uff15") == 72.5  # as typed on a Japanese keyboard
    for text in ("1,234", "high", "inf", "#DIV/0!"):
        with pytest.raises(InputError, match="row 2: score is"):
            number(text)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.text('a1é肺,;|\t"\n ').map("<{}>".format), min_size=1), st.sampled_from(",;\t"))
def test_any_text_survives(tmp_path_factory, names, separator):
    path = tmp_path_factory.mktemp("table") / "truth.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([REQUIRED, *([name, 1] for name in names)])
    assert read(path) == [(name, True) for name in names]


def test_a_damaged_file_gives_rows_or_an_input_error(tmp_path):
    book = workbook(tmp_path, [["case", "truth"], ["a", 1]]).read_bytes()
    rng, refused = random.Random(0), 0
    for good in [book, CLEAN.encode(), CLEAN.encode("utf-16")] * 20:
        damaged = bytearray(good)
        for _ in range(3):
            damaged[rng.randrange(len(good))] = rng.randrange(256)
        try:
            read(saved(tmp_path, bytes(damaged)))
        except InputError:
            refused += 1
    assert refused
