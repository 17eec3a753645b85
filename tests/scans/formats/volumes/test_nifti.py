from itertools import permutations, product

import nibabel
import numpy as np
import pytest

from covfuse import InputError
from covfuse.scans.entry import Entry
from covfuse.scans.formats.volumes import volume
from covfuse.scans.formats.volumes.nifti import split_nifti
from covfuse.scans.frame import GeometryDoubt
from covfuse.scans.limits import Allowance
from covfuse.scans.upload import read_upload
from tests.scans.files import assert_holds, chest, nifti_image, stored, write_nifti, write_zip

POSITIONS = [scan.position_mm for scan in chest()]


def read(image, path):
    nibabel.save(image, path)
    (series,) = read_upload(path).series
    return series


def test_every_axis_order_is_hung_the_same_way(tmp_path, monkeypatch):
    monkeypatch.setattr(volume, "SLAB_VOXELS", 5 * 64 * 64)
    path = tmp_path / "a.nii.gz"
    for axes, flips in product(permutations(range(3)), product((1, -1), repeat=3)):
        nibabel.save(nifti_image(chest()).as_reoriented(np.column_stack([axes, flips])), path)
        frames = split_nifti(Entry(path, "a"), tmp_path, Allowance())
        assert [frame.position_mm for frame in frames] == pytest.approx(POSITIONS, abs=0.01)
        for frame, scan in zip(frames, chest(), strict=True):
            np.testing.assert_array_equal(np.load(frame.path), scan.pixels)


@pytest.mark.parametrize("name", ["a.nii", "a.NII.GZ", "volume", "a.zip"])
def test_a_volume_is_known_by_its_content(tmp_path, name):
    path = write_nifti(tmp_path / ("x.nii" if name == "a.nii" else "x.nii.gz"), chest())
    path = (
        write_zip(tmp_path / name, {"x": path}) if name == "a.zip" else path.rename(tmp_path / name)
    )
    (series,) = read_upload(path).series
    assert_holds(series, chest())
    assert series.frames[0].spacing_mm == chest()[0].spacing_mm
    assert series.frames[0].is_oriented


def test_scaling_version_2_a_fourth_axis_and_metres_are_applied(tmp_path):
    source = nifti_image(chest())
    affine = np.diag([0.001, 0.001, 0.001, 1]) @ source.affine
    image = nibabel.Nifti2Image(stored(np.asarray(source.dataobj))[..., None] * 2, affine)
    image.header.set_slope_inter(0.5, -1024)
    image.header.set_xyzt_units("meter")
    series = read(image, tmp_path / "a.nii")
    assert_holds(series, chest())
    assert series.positions_mm == pytest.approx(POSITIONS, abs=0.01)


def test_an_offset_is_found_once_for_the_whole_volume(tmp_path):
    source = nifti_image(chest())
    voxels = stored(np.asarray(source.dataobj))
    voxels[..., 0] = 0
    series = read(nibabel.Nifti1Image(voxels, source.affine), tmp_path / "a.nii")
    assert (series.read(0).pixels == -1024).all()
    np.testing.assert_array_equal(series.read(5).pixels, chest()[5].pixels.clip(-1024))


def test_a_volume_without_an_affine_says_so(tmp_path):
    series = read(nibabel.Nifti1Image(nifti_image(chest()).dataobj, None), tmp_path / "a.nii")
    assert not series.frames[0].is_oriented
    assert series.notes == (GeometryDoubt.MADE_UP.value,)


def test_without_an_affine_a_stated_spacing_is_still_believed(tmp_path):
    image = nibabel.Nifti1Image(nifti_image(chest()).dataobj, None)
    image.header.set_zooms((0.75, 0.75, 20))
    series = read(image, tmp_path / "a.nii")
    assert series.geometry_doubt is GeometryDoubt.UNSTATED
    assert series.frames[0].spacing_mm == (0.75, 0.75)


@pytest.mark.parametrize("steps", [(1, 1, 1), (-1, -1, 1), (0.0007, 0.0007, 0.005)])
@pytest.mark.parametrize("slice_axis", [0, 1, 2])
def test_made_up_geometry_is_not_believed_and_the_slices_are_found(tmp_path, steps, slice_axis):
    scans = chest(slices=40)
    voxels = np.stack([scan.pixels for scan in scans], slice_axis)
    series = read(nibabel.Nifti1Image(voxels, np.diag([*steps, 1])), tmp_path / "a.nii")
    assert series.geometry_doubt is GeometryDoubt.MADE_UP
    assert (len(series), series.positions_mm, series.frames[0].spacing_mm) == (40, None, None)
    assert not series.frames[0].is_oriented


@pytest.mark.parametrize(("mirror", "doubt"), [(-1, GeometryDoubt.CONTRADICTORY), (1, None)])
def test_two_affines_that_disagree_name_no_side(tmp_path, mirror, doubt):
    image = nifti_image(chest())
    shifted = np.diag([mirror, 1, 1, 1]) @ image.affine
    shifted[0, 3] += 30
    image.set_qform(shifted, 1, update_affine=False)
    series = read(image, tmp_path / "a.nii")
    assert (series.geometry_doubt, series.frames[0].is_oriented) == (doubt, doubt is None)


@pytest.mark.parametrize("layout", ["fourth axis", "fifth axis", "RGB"])
def test_three_equal_channels_are_grey(tmp_path, layout):
    source = nifti_image(chest())
    grey = (stored(np.asarray(source.dataobj)) // 16).astype(np.uint8)
    voxels = np.ascontiguousarray(np.stack([grey] * 3, -1))
    if layout == "RGB":
        voxels = voxels.view([(name, "u1") for name in "RGB"])[..., 0]
    elif layout == "fifth axis":
        voxels = voxels[:, :, :, None]
    series = read(nibabel.Nifti1Image(voxels, source.affine), tmp_path / "a.nii.gz")
    np.testing.assert_array_equal([scan.pixels for scan in series.slices()], grey.T)


def test_thick_coronal_slices_are_not_scored_as_axial_ones(tmp_path):
    image = nibabel.Nifti1Image(np.zeros((64, 8, 64), np.int16), np.diag([1, 8, 1, 1]))
    assert "another plane" in read(image, tmp_path / "a.nii").read(0).ruled_out


@pytest.mark.parametrize("count", [3, 5])
def test_a_time_series_is_refused(tmp_path, count):
    voxels = np.zeros((8, 8, 8, count), np.int16) + np.arange(count, dtype=np.int16)
    with pytest.raises(InputError, match=f"holds {count} volumes"):
        read(nibabel.Nifti1Image(voxels, np.eye(4)), tmp_path / "a.nii")


@pytest.mark.parametrize("value", [np.nan, np.inf, 0])
def test_a_damaged_affine_is_refused(tmp_path, value):
    content = bytearray(write_nifti(tmp_path / "a.nii", chest()).read_bytes())
    content[280:284] = np.float32(value).tobytes()  # the first of srow_x
    (tmp_path / "a.nii").write_bytes(content)
    with pytest.raises(InputError, match="damaged affine"):
        read_upload(tmp_path / "a.nii")


def test_a_wrong_checksum_is_noticed(tmp_path):
    path = write_nifti(tmp_path / "a.nii.gz", chest())
    path.write_bytes(path.read_bytes()[:-8] + b"oops" + path.read_bytes()[-4:])
    with pytest.raises(InputError, match="damaged"):
        read_upload(path)
