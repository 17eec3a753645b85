import numpy as np
import pydicom
import pytest

from covfuse import InputError
from covfuse.scans.read import read_slice
from covfuse.scans.upload import read_upload


def test_six_encodings_of_one_slice_are_identical(real_data):
    first, *others = map(read_slice, (real_data / "formats/same_slice").iterdir())
    assert len(others) == 5
    assert first.is_hounsfield
    for other in others:
        np.testing.assert_array_equal(other.pixels, first.pixels, strict=True)


def test_a_ge_series_is_ordered_and_its_padding_is_air(real_data):
    (series,) = read_upload(real_data / "formats/ge_series_part").series
    assert [frame.order for frame in series.frames] == [35, 36, 37, 38]
    assert series.read(0).pixels[0, 0] == -1024


def test_the_raw_array_of_a_ge_slice_reads_as_its_file(real_data):
    path = min((real_data / "formats/ge_series_part").iterdir())
    raw = pydicom.dcmread(path).pixel_array
    np.testing.assert_array_equal(read_slice(raw).pixels, read_slice(path).pixels)


def test_the_chest_volume_has_its_spine_at_the_bottom_and_its_head_first(real_data):
    (series,) = read_upload(real_data / "formats/chest_volume.nii.gz").series
    volume = np.array([scan.pixels for scan in series.slices()])
    assert volume.shape == (30, 256, 256)
    spine_rows = np.nonzero(volume[10:20, :, 118:138] > 200)[1]
    lung_rows = np.nonzero(volume[10:20, :, 118:138] > -200)[1]
    assert np.median(spine_rows) > np.median(lung_rows)
    air = (volume[:, 90:170, 60:200] < -600).mean(axis=(1, 2))
    assert air[0] > air[-1], "the windpipe and apices are above, the liver below"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("chest_coronal.dcm", "coronal"),
        ("dose_report_sc_rgb.dcm", "dose report"),
        ("enhanced_multiframe_head.dcm", "perfusion"),
        ("localizer_head_phantom.dcm", "scout"),
        ("xray_monochrome1_no_preamble", "X-ray"),
    ],
)
def test_what_is_no_axial_chest_is_ruled_out_with_its_own_reason(real_data, name, cause):
    reason = read_slice(real_data / "formats/not_axial_chest" / name).ruled_out
    assert cause in reason and name not in reason


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("DICOMDIR", "index"),
        ("sr.dcm", "structured report"),
        ("neck_JPEGProcess2_4_1.2.4.51.dcm", "12-bit JPEG"),
    ],
)
def test_what_cannot_be_shown_is_an_error_with_its_own_reason(real_data, name, cause):
    with pytest.raises(InputError, match=cause):
        read_slice(real_data / "formats/not_axial_chest" / name)


def test_two_patients_with_invalid_uids_read_whole_and_the_rest_is_skipped(real_data):
    folders = "covid_ct_md/P002", "covid_ct_md/normal002", "formats/not_axial_chest"
    upload = read_upload([real_data / folder for folder in folders])
    assert [len(series) for series in upload.series] == [133, 34]
    assert len(upload.skipped) == 8


def test_picture_stacks_are_found_and_different_patients_are_not_stacked(real_data):
    stacks = read_upload(sorted((real_data / "radiopaedia/images").glob("[12]_*"))).series
    assert [len(series) for series in stacks] == [45, 39]
    patients = read_upload(sorted((real_data / "mosmed/images").iterdir())[:30]).series
    assert [len(series) for series in patients] == [1] * 30
