import openpyxl
import pytest

from covfuse import InputError
from covfuse.review.roles.lead import LeadAccess, TruthChange
from covfuse.review.setup.truth import match_truth, read_truth_table, truth_from_folders
from tests.review.sessions import case_from, contents

SOURCES = [
    "set/COVID/1.png",
    "set/non-COVID/1.png",
    "set/non-COVID/Scan É.JPG",
    "set/007.nii.gz",
    "set/P12/series 1",
    "set/P12/series 2",
]


@pytest.fixture
def match(tmp_path):
    def match(text, sources=SOURCES, **more):
        (tmp_path / "truth.csv").write_text(text, encoding="utf-8")
        return match_truth(read_truth_table(tmp_path / "truth.csv"), sources, **more)

    return match


@pytest.mark.parametrize(
    ("cell", "cases"),
    [
        ("COVID/1.png", [0]),
        (r"D:\export\non-COVID\1.png", [1]),
        ("./covid/1", [0]),
        ("scan e\u0301", [2]),
        ("Scan É.png", [2]),
        ("7", [3]),
        ("7.0", [3]),
        ("p12", [4, 5]),
        ("P12/series 2", [5]),
    ],
)
def test_a_cell_finds_its_cases_however_it_is_spelled(match, cell, cases):
    truth = match(f"file,truth\n{cell},yes\n")
    assert (truth.is_covid, truth.notes) == (dict.fromkeys(cases, True), [])


def test_unmatched_and_ambiguous_rows_are_listed_and_label_nothing(match):
    truth = match("Image,Label\n1.png,1\nother/1.png,0\nP1,0\n")
    assert truth.is_covid == {}
    assert truth.notes == [
        "Row 2: “1.png” fits both set/covid/1.png and set/non-covid/1.png. Give its whole path.",
        "Row 3: “other/1.png” matches no case.",
        "Row 4: “P1” matches no case.",
    ]


def test_a_row_for_one_class_folder_never_labels_the_other(match):
    assert match("file,truth\nCOVID/5.png,COVID\n", ["non-COVID/5.png"]).is_covid == {}


@pytest.mark.parametrize(
    ("cell", "cases"),
    [('"1,001"', [2]), ("1 001", [2]), ("1.001E+03", [2]), ("1.000", []), ("1.5E+00", [])],
)
def test_a_number_that_a_spreadsheet_reformatted_matches_unless_in_doubt(match, cell, cases):
    truth = match(f"case,truth\n{cell},yes\n", ["1.png", "1000.png", "1001.png"])
    assert (list(truth.is_covid), len(truth.notes)) == (cases, 1 - len(cases))


@pytest.mark.parametrize("text", ["file,truth\n", "file,truth\nP12,\n"])
def test_a_table_without_any_truth_is_refused(match, text):
    with pytest.raises(InputError, match="gives no case a truth"):
        match(text)


def test_rows_that_differ_on_a_case_are_refused(match):
    with pytest.raises(InputError, match=r"row 3: it and row 2 differ on set/P12/series 1"):
        match("case,truth\nP12,COVID\nP12/series 1,negative\n")


def test_a_label_that_is_neither_class_is_refused(match):
    with pytest.raises(InputError, match="row 2: truth is 'pending'"):
        match("file,truth\nP12,pending\n")


def test_a_row_may_name_a_dicom_patient(match):
    truth = match("Patient ID,RT-PCR\nAB-9,positive\n", by_patient={"ab-9": [4]})
    assert truth.is_covid == {4: True}


def test_the_file_column_wins_over_a_running_number_and_patients_are_kept(match):
    truth = match("Case,Patient ID,File name,Truth\n7,A,P12,no\n")
    assert (truth.is_covid, truth.patients) == ({4: False, 5: False}, {4: "a", 5: "a"})


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (["covid/COVID/a.png", "covid/non-COVID/b.png"], {0: True, 1: False}),
        (["x/train/positive/a.png", "x/test/normal/p/series 1"], {0: True, 1: False}),
        (["COVID/Covid (1).png", "COVID/Non-Covid (1).png"], {}),
        (["COVID/a.png", "non-COVID/b.png", "other/c.png"], {0: True, 1: False}),
        (["covid/COVID/a.png", "covid/non-COVID/b.png", "c.png"], {0: True, 1: False}),
        (["COVID/a.png", "non-COVID/b.png", "COVID/normal/c.png"], {0: True, 1: False}),
        (["0/a.png", "1/b.png"], {}),
        (["00/a.png", "01/b.png"], {}),
    ],
)
def test_class_folders_give_the_truth_only_where_they_are_plain(sources, expected):
    assert truth_from_folders(sources).is_covid == expected


def test_a_later_workbook_corrects_the_truth_and_the_audit_trail_says_so(session, tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["PCR results"], [], ["File", "Truth"], ["Covid (1)", False], ["lost.png", True]):
        workbook.active.append(row)
    workbook.save(tmp_path / "truth.xlsx")
    LeadAccess(session).update_truth(tmp_path / "truth.xlsx", may_overwrite=True)
    changed = case_from(session, "COVID/Covid (1).png")
    assert (changed.truth, case_from(session, "COVID/Covid (2).png").truth) == (False, True)
    assert contents(session).settings.truth_notes == ("Row 5: “lost.png” matches no case.",)
    events = [(event.action, event.case) for event in contents(session).events]
    assert ("changed the truth", changed.number) in events


def test_a_case_outside_the_class_folders_is_named_with_the_reason():
    truth = truth_from_folders(["set/COVID/a.png", "set/non-COVID/b.png", "set/stray.png"])
    assert truth.notes[1:] == ["“set/stray.png” has no truth: it lies in no class folder."]
    assert "both a COVID and a non-COVID" in truth_from_folders(["COVID/a.png", "b.png"]).notes[0]


def test_a_diagnosis_is_the_truth_only_where_no_other_column_is(match):
    assert match("file,diagnosis\n007,COVID\n").is_covid == {3: True}
    truth = match("file,Diagnosis,PCR,Teaching note\n007,Influenza,neg,Look twice\n")
    lesson = truth.lessons[3]
    assert (truth.is_covid, lesson.diagnosis, lesson.note) == (
        {3: False},
        "Influenza",
        "Look twice",
    )


@pytest.mark.parametrize("cell", ["", "Unknown"])
def test_a_later_table_makes_a_truth_unknown_but_only_once_confirmed(session, tmp_path, cell):
    table, lead = tmp_path / "truth.csv", LeadAccess(session)
    table.write_text(f"file,truth\nCovid (1),{cell}\n")
    before = contents(session)
    asked = lead.update_truth(table)
    assert asked.changes == [TruthChange("COVID/Covid (1).png", "truth", "COVID", "")]
    assert (asked.is_applied, contents(session)) == (False, before)
    assert lead.update_truth(table, may_overwrite=True).changes == asked.changes
    assert case_from(session, "COVID/Covid (1).png").truth is None
    assert lead.overview()["with_truth"] == 3
    assert contents(session).events[-2].detail == "from COVID to unknown"
    table.write_text("file,truth\nCovid (1),yes\n")
    assert lead.update_truth(table).is_applied, "a table that only adds needs no confirming"
