import openpyxl
import pytest

from covfuse import InputError
from tests.scans.files import chest, enhanced_dataset, save, write_nifti, write_series, write_zip
from train.data.datasets import read_labelled


def folders(root, *names):
    for name in names:
        (root / name).mkdir(parents=True)
        (root / name / "IM1").touch()


def table(root, text):
    (root / "pcr.csv").write_text(text, "utf-8")
    return root / "pcr.csv"


def found(data, root):
    return [(s.paths[0].relative_to(root).as_posix(), s.is_covid) for s in data.studies]


def test_rows_name_folders_archives_and_volumes_as_a_spreadsheet_spells_them(tmp_path):
    folders(tmp_path, "scans/007", "scans/Anna B")
    write_zip(tmp_path / "scans/p3.zip", {"IM1": b""})
    write_nifti(tmp_path / "p4.nii.gz", chest())
    sheet = (book := openpyxl.Workbook()).active
    rows = [(7, "Positive"), ("D:\\export\\scans\\anna b", "neg"), ("P3", 1), ("p4.nii.gz", 0)]
    for row in [("Ward 3, spring",), ("Patient ID", "RT-PCR"), *rows]:
        sheet.append(row)
    book.save(tmp_path / "pcr.xlsx")
    data = read_labelled(tmp_path / "pcr.xlsx")
    assert found(data, tmp_path) == [
        ("scans/007", True),
        ("scans/Anna B", False),
        ("scans/p3.zip", True),
        ("p4.nii.gz", False),
    ]
    assert (data.slices, data.notes) == ([], [])


def test_a_diagnosis_is_the_truth_only_where_no_other_column_is(tmp_path):
    folders(tmp_path, "a")
    [study] = read_labelled(table(tmp_path, "study,Diagnosis,result\na,COVID,negative")).studies
    assert (study.is_covid, study.diagnosis) == (False, "COVID")
    [study] = read_labelled(table(tmp_path, "study,Diagnosis\na,COVID")).studies
    assert (study.is_covid, study.diagnosis) == (True, "")


def test_a_path_column_may_name_folders_and_a_patient_column_groups_them(tmp_path):
    folders(tmp_path, "a", "b", "c")
    data = read_labelled(table(tmp_path, "path,label,MRN\na,1,X1\nb,0,x1\nc,0,"))
    assert [study.patient for study in data.studies] == ["x1", "x1", "c"]


def test_a_row_may_name_a_dicom_patient_and_the_studies_may_lie_elsewhere(tmp_path):
    for folder, patient in (("1", "MRN7"), ("2", "MRN8")):
        write_series(tmp_path / "pacs" / folder, chest()[:1], PatientID=patient)
    (tmp_path / "office").mkdir()
    data = read_labelled(
        table(tmp_path / "office", "id,pcr\nmrn8,1\nMRN7,0"), scans=tmp_path / "pacs"
    )
    assert found(data, tmp_path) == [("pacs/2", True), ("pacs/1", False)]
    assert [study.patient for study in data.studies] == ["mrn8", "mrn7"]


def test_rows_that_fit_no_study_or_two_are_left_out_with_a_note(tmp_path):
    folders(tmp_path, "a", "b", "2020/c", "2021/c")
    data = read_labelled(table(tmp_path, "study,pcr\na,1\nb,\nc,0\nd,0"))
    assert found(data, tmp_path) == [("a", True)]
    assert "Row 4: “c” fits both" in data.notes[0]
    assert "Row 5: “d” matches no study" in data.notes[0]
    assert "empty label: 1" in data.notes[1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,1\nA,0", "row 3: A is listed twice"),
        ("a,1\na/b,1", "a/b lies inside a"),
        ("a,maybe", "row 2: truth is 'maybe'"),
        ("x,1", "names nothing in"),
    ],
)
def test_a_bad_table_names_the_cause(tmp_path, rows, message):
    folders(tmp_path, "a/b")
    with pytest.raises(InputError, match=message):
        read_labelled(table(tmp_path, f"study,pcr\n{rows}"))


def test_class_folders_of_whole_scans_are_studies(tmp_path):
    write_series(tmp_path / "COVID/anna", chest())
    save(enhanced_dataset(chest()), tmp_path / "non-COVID/bo.dcm")
    write_nifti(tmp_path / "non-COVID/cy.nii.gz", chest())
    data = read_labelled(tmp_path)
    assert found(data, tmp_path) == [
        ("COVID/anna", True),
        ("non-COVID/bo.dcm", False),
        ("non-COVID/cy.nii.gz", False),
    ]
    assert len({study.patient for study in data.studies}) == 3


def test_chosen_slices_beside_whole_clear_chests_stay_slices(tmp_path):
    write_series(tmp_path / "COVID/anna", chest()[4:7])
    write_series(tmp_path / "non-COVID/bo", chest())
    assert len(read_labelled(tmp_path).slices) == 15
    assert len(read_labelled(tmp_path, "studies").studies) == 2


def test_a_manifests_patients_can_be_taken_as_studies(tmp_path):
    folders(tmp_path, "a", "b", "c")
    path = table(tmp_path, "file,label,patient\na/IM1,0,p\nb/IM1,1,p\nc/IM1,0,q")
    studies = read_labelled(path, "studies").studies
    assert [(len(study.paths), study.is_covid) for study in studies] == [(2, True), (1, False)]
