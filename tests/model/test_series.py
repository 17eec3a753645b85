import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest

from covfuse.model.prediction import Refusal
from covfuse.model.series import stream_series
from covfuse.scans.frame import GeometryDoubt
from covfuse.scans.upload import read_upload
from tests.scans.files import chest, write_dicom, write_nifti, write_series, write_zip

SCANS = chest(slices=6, size=256, diseased=True)


def test_a_series_gives_each_slice_the_answer_it_gets_alone(model, tmp_path):
    files = write_series(tmp_path / "a", SCANS)
    scout = write_dicom(tmp_path / "scout", SCANS[2].pixels, ImageType=["A", "B", "LOCALIZER"])
    results = model.predict_series(
        write_zip(tmp_path / "a.zip", {f.name: f for f in [*files, scout]})
    )
    (result,) = results
    assert any(each.p_covid is not None for each in result.slices)
    assert [each.p_covid for each in result.slices] == [model.predict(f).p_covid for f in files]
    assert [item.name for item in results.skipped] == ["a.zip/scout"]
    assert result.series.read(2).ruled_out is None


def test_a_lone_scout_is_refused_with_its_own_reason(model, tmp_path):
    path = write_dicom(tmp_path / "a.dcm", SCANS[2].pixels, ImageType=["A", "B", "LOCALIZER"])
    for result in (model.predict(path), *model.predict_series(path)):
        assert (result.verdict, result.p_covid) == ("refused", None)
        assert result.reason.startswith("The file is a scout view")


def test_streaming_keeps_no_pixels_and_can_be_cancelled(model, tmp_path):
    write_series(tmp_path, SCANS)
    results = stream_series(model, read_upload(tmp_path).series[0])
    first = weakref.ref(next(results).scan)
    assert [next(results).index, next(results).index] == [1, 2]
    gc.collect()
    assert first() is None
    results.close()
    assert list(results) == []


def test_the_real_covid_series_is_covid_and_the_normal_one_is_not(model, real_data):
    normal, covid = model.predict_series(real_data / "covid_ct_md")
    assert (len(covid.slices), covid.verdict) == (133, "COVID")
    assert normal.verdict in ("non-COVID", "uncertain")


def test_10_mm_of_a_real_series_get_no_verdict(model, real_data):
    (result,) = model.predict_series(real_data / "formats/ge_series_part")
    assert result.verdict == "uncertain"
    assert "part of the lungs" in result.reason


@pytest.mark.parametrize("number", [1, 2])
def test_a_real_mediastinal_window_is_refused(model, real_data, number):
    (result,) = model.predict_series(real_data / f"formats/mediastinal_window_{number}.png")
    assert result.verdict == "refused"
    assert "lung window" in result.reason


def test_a_lone_picture_has_one_verdict_however_it_is_scored(model, diseased_phantom, tmp_path):
    diseased_phantom.picture().save(path := tmp_path / "slice.png")
    (series,), alone = model.predict_series(path), model.predict(path)
    assert (series.verdict, series.p_covid, series.reason) == ("COVID", alone.p_covid, None)


def test_a_volume_in_memory_is_scored_as_its_files_are(model, tmp_path):
    (from_files,) = model.predict_series(write_series(tmp_path, SCANS))
    spacing_mm = (SCANS[0].position_mm - SCANS[1].position_mm, *SCANS[0].spacing_mm)
    (result,) = model.predict_series(np.array([scan.pixels for scan in SCANS]), spacing_mm)
    assert [each.p_covid for each in result.slices] == [each.p_covid for each in from_files.slices]
    assert result.p_covid == pytest.approx(from_files.p_covid)


def test_a_volume_stored_front_for_back_names_no_side(model, tmp_path):
    flipped = [replace(scan, pixels=scan.pixels[::-1]) for scan in SCANS]
    (result,) = model.predict_series(write_nifti(tmp_path / "a.nii", flipped))
    assert GeometryDoubt.AGAINST_ANATOMY.value in result.warnings
    assert not result.has_known_sides and result.affected_share > 0
    assert (result.right_affected_share, result.left_affected_share) == (None, None)


def test_a_clipped_volume_is_refused_with_that_cause(model):
    (result,) = model.predict_series(np.array([scan.pixels for scan in SCANS]).clip(-600, 600))
    assert result.verdict == "refused" and Refusal.CLIPPED_VALUES.value in result.reason


def test_a_slice_that_the_gate_would_doubt_alone_is_scored_in_its_chest(model, tmp_path):
    scans = list(chest(slices=16, size=256))
    # The mirror image from front to back is a turn to the gate, which a series decides only once.
    scans[5] = replace(scans[5], pixels=scans[5].pixels[::-1].copy())
    (result,) = model.predict_series(write_series(tmp_path, scans))
    assert model.predict(scans[5]).quarter_turns == 2
    assert result.slices[5].p_covid is not None
    assert {each.quarter_turns for each in result.slices} == {0}
    assert result.slices[0].is_outside_lungs and result.slices[-1].is_outside_lungs
