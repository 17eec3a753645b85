import shutil
from dataclasses import replace

import pytest
from pydicom import uid

from covfuse.scans.frame import GeometryDoubt
from covfuse.scans.upload import read_upload
from tests.scans.files import assert_holds, chest, hounsfield, write_dicom, write_series

OTHER = chest(seed=1)
NO_UIDS = {"StudyInstanceUID": "", "SeriesInstanceUID": "", "SOPInstanceUID": ""}
ANONYMOUS = NO_UIDS | {"PatientName": None, "PatientID": "", "PatientBirthDate": ""}


def assert_finds(folder, *volumes):
    upload = read_upload(folder)
    assert len({series.name for series in upload.series}) == len(upload.series)
    for series, scans in zip(upload.series, volumes, strict=True):
        assert_holds(series, scans)
    return upload


def test_slices_are_ordered_by_position_from_the_head_down(tmp_path):
    files = write_series(tmp_path, chest()[::-1])
    upload = assert_finds(files, chest())
    assert upload.series[0].positions_mm == pytest.approx(
        [s.position_mm for s in chest()], abs=0.01
    )


@pytest.mark.parametrize("position", [None, [0, 0, 0]])
def test_without_positions_the_instance_numbers_give_the_order(tmp_path, position):
    write_series(tmp_path, chest(), ImagePositionPatient=position)
    (series,) = assert_finds(tmp_path, chest()).series
    assert series.positions_mm is None
    assert "order of their numbers" in series.notes[0]


@pytest.mark.parametrize("tags", [NO_UIDS, ANONYMOUS, {"SeriesInstanceUID": "09bc8aea-ff9c"}])
def test_a_series_with_empty_or_invalid_uids_reads_whole(tmp_path, tags):
    write_series(tmp_path, chest(), **tags)
    assert_finds(tmp_path, chest())


def test_a_series_whose_every_file_has_its_own_uids_reads_whole(tmp_path):
    for n, scan in enumerate(chest()):
        uids = {"StudyInstanceUID": f"1.2.{n}", "SeriesInstanceUID": f"1.3.{n}"}
        write_dicom(tmp_path / str(n), scan.pixels, scan.position_mm, **uids)
    assert_finds(tmp_path, chest())


def test_key_slices_of_many_anonymous_studies_stay_apart(tmp_path):
    for n, position in enumerate([-3, 10, 12, 40, 47, 90]):
        uids = {"StudyInstanceUID": f"1.2.{n}", "SeriesInstanceUID": f"1.3.{n}"}
        write_dicom(tmp_path / str(n), hounsfield(), position, **ANONYMOUS | uids)
    assert [len(series) for series in read_upload(tmp_path).series] == [1] * 6


@pytest.mark.parametrize("tags", [{}, NO_UIDS])
@pytest.mark.parametrize("tag", ["PatientID", "PatientName"])
def test_two_patients_are_never_merged_even_under_one_uid(tmp_path, tag, tags):
    write_series(tmp_path, chest()[::2], "A", **tags)
    write_series(tmp_path, OTHER[1::2], "B", **tags, **{tag: "Other"})
    assert_finds(tmp_path, chest()[::2], OTHER[1::2])


@pytest.mark.parametrize("tags", [{}, {"SeriesInstanceUID": "1.2", "SOPInstanceUID": "1.2.3"}])
def test_two_anonymous_patients_in_their_own_folders_stay_apart(tmp_path, tags):
    write_series(tmp_path / "a", chest(), **ANONYMOUS | tags)
    write_series(tmp_path / "b", OTHER, **ANONYMOUS | tags)
    assert_finds(tmp_path, chest(), OTHER)


def test_two_breaths_in_one_series_are_two_series(tmp_path):
    write_series(tmp_path, chest(), "in", AcquisitionNumber=1)
    write_series(tmp_path, OTHER, "out", AcquisitionNumber=2)
    assert_finds(tmp_path, chest(), OTHER)


def test_table_steps_that_overlap_by_a_slice_are_one_series(tmp_path):
    write_series(tmp_path, chest()[:7], "a", AcquisitionNumber=1)
    write_series(tmp_path, chest()[6:], "b", AcquisitionNumber=2)
    (skipped,) = assert_finds(tmp_path, chest()).skipped
    assert "same place" in skipped.reason


@pytest.mark.parametrize("tags", [{}, {"SOPInstanceUID": ""}])
def test_copies_are_counted_once(tmp_path, tags):
    write_series(tmp_path / "a", chest(), **tags)
    shutil.copytree(tmp_path / "a", tmp_path / "a copy")
    (skipped,) = assert_finds(tmp_path, chest()).skipped
    assert "is a copy" in skipped.reason
    assert "11 more" in skipped.reason


def test_a_series_may_span_folders(tmp_path):
    write_series(tmp_path / "1", chest()[:5])
    write_series(tmp_path / "2", chest()[5:])
    assert_finds(tmp_path, chest())


def test_a_study_gives_its_chest_series_first_and_lists_the_rest(tmp_path):
    def add(number, scans, **tags):
        own = {"SeriesInstanceUID": f"1.2.{number}", "SeriesNumber": number}
        write_series(tmp_path / str(number), scans, **own | tags)

    add(1, chest()[:1], ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    add(2, OTHER, BodyPartExamined="HEAD")
    add(3, OTHER, BodyPartExamined="ABDOMEN")
    add(4, chest()[:10], BodyPartExamined="CHEST")
    add(5, chest()[:1], SOPClassUID=uid.SecondaryCaptureImageStorage)
    upload = assert_finds(tmp_path, chest()[:10], OTHER)
    assert upload.series[0].name == f"{tmp_path.name}/4, series 4"
    reasons = {item.name.split("/")[1]: item.reason for item in upload.skipped}
    assert "scout" in reasons["1"]
    assert "not of the chest" in reasons["2"]
    assert "screen capture" in reasons["5"]
    assert not any(item.is_failure for item in upload.skipped)


def test_a_tilted_gantry_is_ordered_along_the_slices_normal(tmp_path):
    scans = [replace(scan, position_mm=-2.0 * n) for n, scan in enumerate(chest())]
    write_series(tmp_path, scans, ImageOrientationPatient=[1, 0, 0, 0, 0.96, -0.28])
    first, second, *_ = assert_finds(tmp_path, chest()).series[0].positions_mm
    assert first - second == pytest.approx(2 * 0.96)


def test_geometry_that_is_rounded_differently_from_file_to_file_is_one_series(tmp_path):
    for n, scan in enumerate(chest()):
        tilt = (0.2499, 0.2501)[n % 2]
        tags = {
            "PixelSpacing": [(0.683594, 0.68359375, 0.684)[n % 3]] * 2,
            "ImageOrientationPatient": [1, 0, 0, 0, 0.9682, tilt],
        }
        write_dicom(tmp_path / str(n), scan.pixels, scan.position_mm, **tags)
    assert_finds(tmp_path, chest())


def test_two_fields_of_view_under_one_uid_are_two_series(tmp_path):
    write_series(tmp_path, chest()[::2], "a", PixelSpacing=[0.7, 0.7])
    write_series(tmp_path, chest()[1::2], "b", PixelSpacing=[0.6, 0.6])
    assert_finds(tmp_path, chest()[::2], chest()[1::2])


@pytest.mark.parametrize(("shift_mm", "acquisition"), [(0.4, 2), (13, 2), (0.4, 1), (-0.4, 1)])
def test_two_acquisitions_a_little_apart_are_two_series(tmp_path, shift_mm, acquisition):
    write_series(tmp_path, chest(), "a", AcquisitionNumber=1)
    for n, scan in enumerate(OTHER):
        tags = {"AcquisitionNumber": acquisition, "InstanceNumber": 100 + n}
        tags["PixelSpacing"] = list(scan.spacing_mm)
        write_dicom(tmp_path / f"b{n}", scan.pixels, scan.position_mm + shift_mm, **tags)
    assert_finds(tmp_path, chest(), OTHER)


def test_thin_slices_amid_thick_ones_and_a_number_for_each_table_step_are_one_series(tmp_path):
    positions = [0, -10, -20, -30, -40, -41, -42, -43, -53, -63, -73, -83]
    for n, (scan, position) in enumerate(zip(chest(), positions, strict=True)):
        write_dicom(tmp_path / str(n), scan.pixels, position, AcquisitionNumber=n // 6)
    assert not assert_finds(tmp_path, chest()).skipped


@pytest.mark.parametrize(
    "tags",
    [{}, {"SeriesInstanceUID": "1.2"}, {"SeriesInstanceUID": "1.2", "StudyInstanceUID": "1.3"}],
)
def test_copies_under_new_uids_are_counted_once(tmp_path, tags):
    write_series(tmp_path, chest(), "a")
    write_series(tmp_path, chest(), "b", **tags)
    (skipped,) = assert_finds(tmp_path, chest()).skipped
    assert "is a copy" in skipped.reason and skipped.file_count == 12


def test_a_series_that_differs_from_another_in_one_slice_is_no_copy(tmp_path):
    changed = (OTHER[0], *chest()[1:])
    write_series(tmp_path, chest(), "a")
    write_series(tmp_path, changed, "b", SeriesInstanceUID="1.2")
    assert_finds(tmp_path, chest(), changed)


def test_a_converters_default_geometry_is_not_believed(tmp_path):
    for n, scan in enumerate(chest()):
        write_dicom(tmp_path / str(n), scan.pixels, ImagePositionPatient=[0, 0, -n])
    (series,) = assert_finds(tmp_path, chest()).series
    assert series.geometry_doubt is GeometryDoubt.MADE_UP
    assert (series.positions_mm, series.read(0).spacing_mm) == (None, None)
    assert not series.frames[0].is_oriented
