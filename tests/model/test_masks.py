from dataclasses import replace

import numpy as np
import pytest

from covfuse.scans.phantom import phantom_slice


def dice(found, truth):
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


@pytest.mark.parametrize("turns", [0, 1])
def test_the_masks_lie_on_the_anatomy_at_the_slices_own_size(model, diseased_phantom, turns):
    layers = (diseased_phantom.picture(), diseased_phantom.lung, diseased_phantom.lesion)
    pixels, lung, lesion = (np.rot90(np.asarray(each)[40:-20], turns) for each in layers)
    result = model.predict(pixels)
    assert result.lung_mask.dtype == result.opacity_mask.dtype == bool
    assert dice(result.lung_mask, lung) > 0.96
    assert dice(result.opacity_mask, lesion) > 0.75
    assert not (result.opacity_mask & ~result.lung_mask).any()
    share = result.opacity_mask.sum() / result.lung_mask.sum()
    assert result.affected_share == pytest.approx(share, rel=0.03)


def test_a_slice_that_is_not_scored_has_empty_masks(model):
    result = model.predict(phantom_slice(position_mm=150, size=300).scan)
    assert result.is_outside_lungs
    for mask in (result.lung_mask, result.opacity_mask):
        assert (mask.shape, mask.dtype, mask.any()) == ((300, 300), bool, False)


def test_a_mass_is_non_covid_and_an_opacity_of_another_kind(model, clear_phantom):
    pixels = np.array(clear_phantom.picture())
    rows, columns = np.indices(pixels.shape)
    mass = np.hypot(rows - 290, columns - 150) < 20
    assert clear_phantom.lung[mass].all()
    pixels[mass] = 236
    result = model.predict(pixels)
    assert (result.verdict, result.has_other_opacity, result.shows_heat) == (
        "non-COVID",
        True,
        False,
    )
    assert dice(result.opacity_mask, mass) > 0.7
    assert not model.predict(clear_phantom.picture()).has_other_opacity


def hazed(phantom, haze):
    """`haze` is the share of the lungs' air that is replaced by water."""
    pixels = np.where(phantom.lung, phantom.scan.pixels * (1 - haze), phantom.scan.pixels)
    return replace(phantom.scan, pixels=pixels.astype(np.int16))


KNOWN_FAILURE = pytest.mark.xfail(reason="a dense, even haze is taken for collapse", strict=True)


@pytest.mark.parametrize("haze", [0.4, pytest.param(0.6, marks=KNOWN_FAILURE)])
def test_lungs_that_are_opaque_throughout_score_as_high_on_both_maps(model, diseased_phantom, haze):
    result, mild = (model.predict(hazed(diseased_phantom, each)) for each in (haze, 0))
    assert result.p_covid > mild.p_covid - 0.02
    assert all(heat.max() > 0.5 for heat in result.maps.values())


@pytest.mark.parametrize("haze", [0.5, 0.6, 0.65, 0.7, 0.8])
def test_lungs_that_are_opaque_throughout_are_never_cleared(model, diseased_phantom, haze):
    assert model.predict(hazed(diseased_phantom, haze)).verdict != "non-COVID"
