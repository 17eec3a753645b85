import pytest
import SimpleITK

from covfuse import InputError
from covfuse.scans.discovery.listing import entry_for
from covfuse.scans.discovery.studies import split_studies
from covfuse.scans.frame import GeometryDoubt
from covfuse.scans.upload import read_upload
from tests.scans.files import assert_holds, chest, write_nifti, write_zip

SUFFIXES = ["nrrd", "nhdr", "mha", "mhd"]


@pytest.fixture
def write(tmp_path):
    image = SimpleITK.ReadImage(write_nifti(tmp_path / "source.nii", chest()))
    (tmp_path / "in").mkdir()

    def write_as(name, is_compressed=False, axes="LPS"):
        path = tmp_path / "in" / name
        SimpleITK.WriteImage(SimpleITK.DICOMOrient(image, axes), path, is_compressed)
        return path

    return write_as


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("is_compressed", "axes"), [(False, "LPS"), (True, "ASR")])
def test_it_reads_as_its_nifti_alone_in_a_folder_or_zipped(
    tmp_path, write, suffix, is_compressed, axes
):
    path = write(f"a b.{suffix}", is_compressed, axes)
    zipped = write_zip(
        tmp_path / "a.zip", {f"x/{each.name}": each for each in path.parent.iterdir()}
    )
    for source in (path, path.parent, zipped):
        upload = read_upload(source)
        (series,) = upload.series
        assert_holds(series, chest())
        assert series.positions_mm == pytest.approx([s.position_mm for s in chest()], abs=0.01)
        assert series.frames[0].is_oriented and not upload.skipped


@pytest.mark.parametrize("suffix", ["nhdr", "mhd"])
@pytest.mark.parametrize("named", ["../a.raw", "{folder}/a.raw"])
def test_a_header_cannot_name_a_file_outside_the_upload(tmp_path, write, suffix, named):
    path = write(f"a.{suffix}")
    path.with_suffix(".raw").rename(tmp_path / "a.raw")
    path.write_text(path.read_text().replace("a.raw", named.format(folder=tmp_path)))
    for source in (path, path.parent):
        with pytest.raises(InputError, match="not in the upload"):
            read_upload(source)


def test_a_second_mention_of_a_file_is_not_followed_either(tmp_path, write):
    path = write("a.mhd")
    outside = path.with_suffix(".raw").rename(tmp_path / "a.raw")
    path.write_text(
        path.read_text().replace(
            "ElementDataFile = a.raw", f" ElementDataFile = {outside}\nElementDataFile = LOCAL"
        )
    )
    with pytest.raises(InputError, match="cut off"):
        read_upload(path)


@pytest.mark.parametrize("suffix", ["nrrd", "mha"])
@pytest.mark.parametrize("is_compressed", [False, True])
def test_a_cut_off_volume_says_so(write, suffix, is_compressed):
    path = write(f"a.{suffix}", is_compressed)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])
    with pytest.raises(InputError, match="cut off"):
        read_upload(path)


@pytest.mark.parametrize("suffix", ["nrrd", "mha"])
def test_a_flipped_bit_in_compressed_voxels_is_noticed(write, suffix):
    path = write(f"a.{suffix}", is_compressed=True)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read_upload(path)


def test_a_header_without_directions_names_no_side(write):
    path = write("a.mhd")
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(line for line in lines if "TransformMatrix" not in line))
    assert read_upload(path).series[0].geometry_doubt is GeometryDoubt.UNSTATED


def test_a_volume_too_large_for_a_worker_is_refused_from_its_header(write):
    path = write("a.mhd")
    path.write_text(path.read_text().replace("64 64 12", "4096 4096 4096"))
    with pytest.raises(InputError, match="more memory"):
        read_upload(path)


def test_in_a_folder_each_header_and_its_voxels_are_an_upload_of_their_own(write):
    folder = write("a.mhd").parent
    write("b.nhdr")
    uploads = [[entry.path.name for entry in each] for each in split_studies(entry_for(folder))]
    assert uploads == [["a.mhd", "a.raw"], ["b.nhdr", "b.raw"]]
