import numpy as np
import pytest

from covfuse import InputError
from covfuse.scans.upload import read_upload
from tests.scans.files import assert_holds, chest

SCANS = chest(slices=40)
VOXELS = np.array([scan.pixels for scan in SCANS])


@pytest.mark.parametrize("spacing_mm", [(8, 0.5, 0.75), (1, 1, 1)])
def test_an_array_is_a_series_with_the_spacing_given(spacing_mm):
    (series,) = read_upload(VOXELS, spacing_mm=spacing_mm).series
    assert_holds(series, SCANS)
    assert series.read(0).spacing_mm == spacing_mm[1:]
    assert np.diff(series.positions_mm) == pytest.approx(-spacing_mm[0])


def test_without_a_spacing_none_is_assumed():
    (series,) = read_upload(VOXELS).series
    assert_holds(series, SCANS)
    assert (series.positions_mm, series.read(0).spacing_mm) == (None, None)


@pytest.mark.parametrize(
    ("source", "spacing_mm", "message"),
    [
        (VOXELS[0], None, r"not \(slices, rows, columns\)"),
        (VOXELS, (1, 1), "three positive numbers"),
        (VOXELS, (0, 1, 1), "three positive numbers"),
        ("a.nii", (1, 1, 1), "for an array"),
    ],
)
def test_a_wrong_shape_or_spacing_is_named(source, spacing_mm, message):
    with pytest.raises(InputError, match=message):
        read_upload(source, spacing_mm=spacing_mm)
