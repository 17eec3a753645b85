import cv2
import numpy as np
import pytest

from covfuse.scans.phantom import phantom_slice, phantom_volume


def test_a_seed_always_gives_the_same_patient_and_another_seed_another():
    first, again, other = (phantom_slice(seed=seed, size=128) for seed in (1, 1, 2))
    assert np.array_equal(first.scan.pixels, again.scan.pixels)
    assert (first.lung != other.lung).mean() > 0.005


def test_it_says_that_it_is_synthetic():
    assert "Synthetic" in phantom_slice(size=64).scan.name


@pytest.mark.parametrize("seed", range(3))
def test_tissues_have_their_hounsfield_values(seed):
    phantom = phantom_slice(diseased=True, seed=seed, size=256)
    pixels = phantom.scan.pixels
    assert pixels.dtype == np.int16
    assert np.median(pixels[:10]) == pytest.approx(-1000, abs=5)
    assert -900 < np.median(pixels[phantom.lung & ~phantom.lesion]) < -780
    assert -700 < np.median(pixels[phantom.lesion]) < -400
    assert 25 < np.median(pixels[100:112, 130:146]) < 60, "the heart"
    assert pixels.max() > 500, "bone"
    assert 0.005 < (pixels[phantom.lung & ~phantom.lesion] > -300).mean() < 0.1, "vessels"


@pytest.mark.parametrize("seed", range(3))
def test_disease_lies_in_both_lungs_and_changes_nothing_else(seed):
    clear, diseased = (phantom_slice(diseased=d, seed=seed, size=256) for d in (False, True))
    assert not clear.lesion.any()
    assert not (diseased.lesion & ~diseased.lung).any()
    assert diseased.lesion[:, :128].any() and diseased.lesion[:, 128:].any()
    assert 0.1 < diseased.lesion.sum() / diseased.lung.sum() < 0.5
    outside = cv2.dilate(clear.lung.astype(np.uint8), None, iterations=4) == 0
    assert np.array_equal(clear.scan.pixels[outside], diseased.scan.pixels[outside])


def test_a_volume_runs_from_above_the_lungs_to_below_them():
    volume = phantom_volume(slices=24, size=96)
    positions = [phantom.scan.position_mm for phantom in volume]
    assert positions == sorted(positions, reverse=True)
    assert not volume[0].lung.any() and not volume[-1].lung.any()
    voxel_mm3 = np.prod(volume[0].scan.spacing_mm) * (positions[0] - positions[1])
    assert 3.5 < sum(phantom.lung.sum() for phantom in volume) * voxel_mm3 / 1e6 < 6, "litres"


@pytest.mark.parametrize("size", [8, 33, 700])
def test_any_size_covers_the_same_body(size):
    phantom = phantom_slice(diseased=True, size=size)
    assert phantom.picture().size == (size, size)
    assert phantom.scan.spacing_mm[0] * size == pytest.approx(380)


@pytest.mark.parametrize("seed", range(2))
def test_the_model_takes_it_for_a_chest_and_finds_its_lesions(model, seed):
    assert model.predict(phantom_slice(seed=seed).picture()).verdict == "non-COVID"
    diseased = phantom_slice(diseased=True, seed=seed)
    prediction = model.predict(diseased.picture())
    assert prediction.verdict == "COVID"
    assert [diseased.lesion.flat[heat.argmax()] for heat in prediction.maps.values()] == [True] * 2
