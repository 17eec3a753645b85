import numpy as np
import pytest
from PIL import Image

from covfuse.scans.upload import read_upload
from covfuse.scans.window import display_grey
from tests.scans.files import assert_holds, chest, stored

SCANS = chest(slices=32)


def write(folder, scans, pattern="{}.png", start=1):
    for number, scan in enumerate(scans, start):
        Image.fromarray(stored(scan.pixels)).save(folder / pattern.format(number))


def lengths(source, **options):
    return [len(series) for series in read_upload(source, **options).series]


@pytest.mark.parametrize("pattern", ["{}.png", "IMG-0001-{:05}.tif", "slice {} 64x64.PNG"])
def test_numbered_pictures_are_one_series_with_2_before_10(tmp_path, pattern):
    write(tmp_path, SCANS, pattern)
    (series,) = read_upload(sorted(tmp_path.iterdir())).series
    assert_holds(series, SCANS)
    assert series.name == f"{pattern.format(1)} to {pattern.format(32)}"
    assert "taken as one scan" in series.notes[0] and series.is_stacked_by_guess


@pytest.mark.parametrize("suffix", ["tif", "gif", "png"])
def test_the_pages_of_one_file_are_a_series(tmp_path, suffix):
    first, *rest = (Image.fromarray(display_grey(scan)) for scan in SCANS)
    first.save(tmp_path / f"a.{suffix}", save_all=True, append_images=rest)
    (series,) = read_upload(tmp_path / f"a.{suffix}").series
    for got, scan in zip(series.slices(), SCANS, strict=True):
        np.testing.assert_array_equal(got.pixels, display_grey(scan))


def test_numbered_pictures_of_different_sizes_are_scored_one_by_one(tmp_path):
    for number, scan in enumerate(SCANS[:11], 1):
        Image.fromarray(display_grey(scan)[number % 4 :]).save(tmp_path / f"Covid ({number}).png")
    names = [series.name.split("/")[1] for series in read_upload(tmp_path).series]
    assert names == [f"Covid ({number}).png" for number in range(1, 12)]


def test_numbered_pictures_of_different_patients_are_scored_one_by_one(tmp_path):
    write(tmp_path, [chest(seed=seed)[3 + seed * 3 % 5] for seed in range(8)])
    assert lengths(tmp_path) == [1] * 8


def test_two_scans_are_told_apart_by_another_number_in_their_names(tmp_path):
    write(tmp_path, SCANS, "p1_{}.png")
    write(tmp_path, SCANS[:9], "p2_{}.png")
    assert lengths(tmp_path) == [32, 9]


def test_two_scans_numbered_straight_through_are_cut_where_the_anatomy_jumps(tmp_path):
    write(tmp_path, SCANS + chest(slices=32, seed=1))
    assert lengths(tmp_path) == [32, 32]


def test_a_scout_among_the_pictures_leaves_the_stack_whole(tmp_path):
    write(tmp_path, SCANS)
    Image.new("L", (64, 90)).save(tmp_path / "0.png")
    assert lengths(tmp_path) == [1, 32]


def test_a_cut_off_picture_keeps_its_place(tmp_path):
    write(tmp_path, SCANS)
    (tmp_path / "9.png").write_bytes((tmp_path / "9.png").read_bytes()[:500])
    (series,) = read_upload(tmp_path).series
    assert [i for i, scan in enumerate(series.slices()) if scan.ruled_out] == [8]
    assert "is cut off" in series.read(8).ruled_out


def test_the_user_can_have_a_stack_scored_one_by_one(tmp_path):
    write(tmp_path, SCANS)
    assert lengths(tmp_path, pictures="separate") == [1] * 32


def test_the_user_can_have_unlike_pictures_taken_as_one_scan(tmp_path):
    scans = chest(slices=4)
    for name, scan in zip(("apex", "b 2", "b 10", "base"), scans, strict=True):
        write(tmp_path, [scan], f"{name}.png")
    assert lengths(tmp_path) == [1] * 4
    (series,) = read_upload(tmp_path, pictures="series").series
    assert_holds(series, scans)
    assert not series.is_stacked_by_guess
