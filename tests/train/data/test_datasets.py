import numpy as np
import pytest

from covfuse import InputError
from tests.scans.files import write_dicom
from train.data.blocks import likely_patients
from train.data.datasets import is_labelled, read_dataset


def make(folder, *names, manifest=None):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    if manifest is not None:
        (folder / "manifest.csv").write_text(manifest, "utf-8")
    return folder


def test_a_manifest_gives_labels_patients_masks_and_extras(tmp_path):
    manifest = (
        "File Name;Label;Patient ID;Lesion mask;Severity;ward\n"
        "images\\a.png;Positive;P7;masks/a.png;2,0;north\n"
        "images/é.png;;p7;NA;;\n"
        "images/a.png;COVID;P7;masks/a.png;2;north\n"
    )
    folder = make(tmp_path / "site", "images/a.png", "images/e\u0301.png", "masks/a.png")
    first, second = read_dataset(make(folder, manifest=manifest))
    assert (first.path, first.source, first.is_covid) == (folder / "images/a.png", "site", True)
    assert (first.lesion_mask, first.lung_mask) == (folder / "masks/a.png", None)
    assert first.extras == {"severity": "2", "ward": "north"}
    assert (second.is_covid, second.lesion_mask, second.block) == (None, None, None)
    assert second.patient == first.patient
    assert read_dataset(folder / "manifest.csv") == [first, second]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("b.png,COVID", "row 2: b.png was not found"),
        ("a.png,COVID\na.png,non-COVID", "row 3: a.png is listed twice"),
        (",COVID", "names no file"),
        ("", "holds no slices"),
    ],
)
def test_a_bad_manifest_names_the_row(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read_dataset(make(tmp_path, "a.png", manifest=f"file,label\n{rows}"))


def test_kaggles_download_reads_as_it_is_unpacked(tmp_path):
    slices = ["COVID/Covid (2).png", "COVID/Covid (10).PNG", "non-COVID/Non-Covid (1).png"]
    clutter = ["COVID/Thumbs.db", "COVID/._Covid (2).png", "non-COVID/.DS_Store", "notes/a.txt"]
    make(tmp_path / "archive", *slices, *clutter)
    make(tmp_path, "__MACOSX/archive/COVID/x.png", "archive/COVID/@eaDir/thumbnail.jpg")
    samples = read_dataset(tmp_path)
    assert [s.path for s in samples] == [tmp_path / "archive" / name for name in slices]
    assert [s.is_covid for s in samples] == [True, True, False]


def test_subfolders_are_patients_unless_they_only_hold_the_images(tmp_path):
    names = ["COVID/anna/ct/IM1", "COVID/images/bo/1.2.840.5", "Normal/images/1.png"]
    samples = read_dataset(make(tmp_path, *names, "Normal/masks/1.png"))
    assert [s.patient for s in samples] == ["anna", "bo", "non-COVID block 4"]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["COVID/1.png", "pneumonia/1.png"], "pneumonia is not named for a class"),
        (["1.png"], "neither manifest.csv nor COVID"),
        (["manifest.csv", "manifest.xlsx"], "several manifests"),
    ],
)
def test_no_slice_is_labelled_by_guessing(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        read_dataset(make(tmp_path, *names))


def test_a_large_numbered_class_has_blocks_of_125_and_runs_of_20(tmp_path):
    numbers = [n for n in range(1, 701) if n != 50]
    samples = read_dataset(make(tmp_path, *(f"COVID/Covid ({n}).png" for n in numbers)))
    assert [s.block for s in samples] == [n // 125 for n in numbers]
    assert len(set(likely_patients(samples))) == 35


def test_scans_are_told_from_data_sets(tmp_path):
    make(tmp_path, "set/COVID/1.png", "listed/manifest.csv", "series/IM1", "volume.nii.gz")
    names = ["set", "listed", "listed/manifest.csv", "series", "volume.nii.gz"]
    assert [is_labelled(tmp_path / name) for name in names] == [True, True, True, False, False]


@pytest.mark.parametrize(
    ("ids", "patients"),
    [
        (["A", "B", "A", None], ["a", "b", "a", "1.3"]),
        (["Anonymous"] * 4, ["1.0", "1.1", "1.2", "1.3"]),
    ],
)
def test_dicom_files_in_flat_class_folders_are_grouped_by_their_headers(tmp_path, ids, patients):
    for index, patient in enumerate(ids):
        tags = {"PatientID": patient, "StudyInstanceUID": f"1.{index}"}
        write_dicom(tmp_path / f"COVID/{index}.dcm", np.zeros((8, 8)), **tags)
    write_dicom(tmp_path / "non-COVID/bo/1.dcm", np.zeros((8, 8)), PatientID="C")
    samples = read_dataset(tmp_path)
    assert [(s.patient, s.block) for s in samples] == [(name, None) for name in [*patients, "bo"]]


def test_no_scan_is_left_out_for_its_suffix_and_no_note_is_taken_for_one(tmp_path):
    make(tmp_path, "COVID/a.dicom", "COVID/b.jp2", "COVID/c.nii.gz")
    write_dicom(tmp_path / "COVID/d.v2", np.zeros((8, 8)))
    for name in ("README", "VERSION"):
        (tmp_path / "COVID" / name).write_text("Exported on Monday")
    assert [s.path.name[0] for s in read_dataset(tmp_path)] == list("abcd")


def test_an_archive_is_not_mistaken_for_a_workbook(tmp_path):
    with pytest.raises(InputError, match="Unpack it"):
        read_dataset(make(tmp_path, "labels.zip") / "labels.zip")
