import numpy as np
import pytest

from covfuse import InputError
from covfuse.model.prediction import LungArea, Prediction
from covfuse.scans.upload import read_upload
from tests.scans.files import assert_holds, chest, write_nifti, write_series
from tests.train.evaluation.chests import SIDE, write_hospital, write_volume
from tests.train.evaluation.stand_ins import ChestOracle
from train.data.datasets import read_labelled
from train.data.study import patients_as_studies
from train.recipes.study_slices import slice_labels, training_slices


def labels(samples, patient):
    marks = {True: "C", False: "n", None: "."}
    return "".join(marks[each.is_covid] for each in samples if each.patient == patient)


def test_a_covid_patients_clear_slices_never_get_their_label(tmp_path):
    table = write_hospital(tmp_path, [("sick", "1", 3), ("silent", "1", 0), ("well", "0", 3)])
    oracle = ChestOracle(tmp_path)
    samples = training_slices(oracle, read_labelled(table).studies, tmp_path / "cache")
    assert labels(samples, "sick") == ".....CCC................"
    assert labels(samples, "silent") == "." * 24
    assert labels(samples, "well") == "." + "n" * 22 + "."
    assert [study.is_covid for study in patients_as_studies(samples)] == [True, True, False]
    oracle.calls = 0
    assert training_slices(oracle, read_labelled(table).studies, tmp_path / "cache") == samples
    assert oracle.calls == 0


def test_a_mask_decides_in_place_of_the_model(tmp_path):
    table = write_hospital(tmp_path, [("a", "1", 3, "mask.nii.gz")], "lesion_mask")
    marked = np.zeros((24, SIDE, SIDE), np.uint8)
    marked[7:9, :8] = 1
    write_volume(tmp_path / "mask.nii.gz", marked)
    samples = training_slices(ChestOracle(tmp_path), read_labelled(table).studies, tmp_path / "c")
    assert labels(samples, "a") == ".nnnnnnCCnnnnnnnnnnnnnn."
    assert all(sample.lesion_mask.exists() for sample in samples)


def test_opacity_on_one_slice_alone_is_no_lesion():
    def scored(affected_px):
        lung = LungArea(100, affected_px)
        return Prediction("uncertain", (1, 1), 0.5, right_lung=lung, left_lung=lung)

    found = slice_labels([scored(each) for each in (9, 0, 9, 9, 1)], is_covid=True)
    assert found == [None, None, True, True, None]


def test_a_volumes_slices_keep_their_units_and_places_and_a_folders_stay_put(tmp_path):
    scans = chest(24)
    (tmp_path / "site/COVID").mkdir(parents=True)
    write_nifti(tmp_path / "site/COVID/a.nii", scans)
    files = write_series(tmp_path / "site/non-COVID/b", scans)
    oracle = ChestOracle(tmp_path)
    predict = oracle.predict
    oracle.predict = lambda _: predict(np.full((SIDE, SIDE), 80, np.uint8))
    samples = training_slices(oracle, read_labelled(tmp_path / "site").studies, tmp_path / "cache")
    [series] = read_upload([sample.path for sample in samples[:24]]).series
    assert_holds(series, scans)
    assert series.positions_mm == pytest.approx([scan.position_mm for scan in scans], abs=0.01)
    assert [sample.path for sample in samples[24:]] == files


def test_a_study_that_cannot_be_read_is_named(tmp_path):
    table = write_hospital(tmp_path, [("a", "1", 3)])
    (tmp_path / "a.nii.gz").write_bytes((tmp_path / "a.nii.gz").read_bytes()[:90])
    with pytest.raises(InputError, match="a can't be trained on"):
        training_slices(ChestOracle(tmp_path), read_labelled(table).studies, tmp_path / "cache")
