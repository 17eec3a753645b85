import numpy as np
import pytest

from covfuse.scans.discovery.volume_series import PILE
from covfuse.scans.upload import read_upload
from tests.scans.files import chest

CHEST = [scan.pixels for scan in chest(slices=64)]


def parts(slices, step_mm=5):
    return read_upload(np.array(slices), spacing_mm=(step_mm, 5, 5)).series


def test_a_pile_of_different_patients_is_scored_slice_by_slice():
    found = parts([chest(seed=seed)[2 + seed * 3 % 7].pixels for seed in range(12)])
    assert [(len(series), series.notes) for series in found] == [(1, (PILE,))] * 12
    assert found[2].name.endswith("slice 3")


def test_two_chests_end_to_end_are_two_scans():
    other = [scan.pixels for scan in chest(slices=64, seed=1)]
    assert [len(series) for series in parts(CHEST[:36] + other[4:])] == [36, 60]


@pytest.mark.parametrize("every", [1, 2, 3, 6])
def test_one_chest_stays_whole_however_thick_its_slices(every):
    assert len(parts(CHEST[::every], 5 * every)) == 1


def test_one_spoilt_slice_does_not_split_a_chest():
    noise = np.random.default_rng(0).integers(-1000, 1000, CHEST[0].shape, np.int16)
    assert len(parts([*CHEST[:30], noise, *CHEST[31:]])) == 1
