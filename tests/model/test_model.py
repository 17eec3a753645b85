from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from covfuse.model.prediction import VISIBLE_EVIDENCE, Refusal
from covfuse.scans.phantom import phantom_slice
from covfuse.scans.read import read_slice


def test_a_clear_lung_is_non_covid_with_no_visible_heat(model, clear_phantom):
    result = model.predict(clear_phantom.picture())
    assert result.verdict == "non-COVID"
    assert max(heat.max() for heat in result.maps.values()) < VISIBLE_EVIDENCE
    assert result.affected_share < 0.01


def test_ground_glass_is_covid_and_its_extent_is_measured(model, diseased_phantom):
    result = model.predict(diseased_phantom.picture())
    lung, lesion = diseased_phantom.lung, diseased_phantom.lesion
    assert result.verdict == "COVID"
    assert result.affected_share == pytest.approx(lesion.sum() / lung.sum(), rel=0.35)
    assert result.right_lung.total_px == pytest.approx(lung[:, :256].sum(), rel=0.1)
    assert result.left_lung.total_px == pytest.approx(lung[:, 256:].sum(), rel=0.1)


def screenshot(picture):
    page = Image.new("L", (1100, 700), 40)
    page.paste(picture, (380, 90))
    ImageDraw.Draw(page).text((12, 12), "SERIES 3\nW 1500 L -600", 255, font_size=18)
    return page


@pytest.mark.parametrize(
    "export",
    [
        ImageOps.mirror,
        screenshot,
        lambda picture: picture.resize((300, 300)),
        lambda picture: picture.resize((2400, 2400)),
        lambda picture: picture.point(lambda grey: 70 + grey // 2),
    ],
)
def test_other_exports_of_a_slice_get_nearly_its_probability(model, diseased_phantom, export):
    expected = model.predict(diseased_phantom.scan).p_covid
    result = model.predict(export(diseased_phantom.picture()))
    assert result.p_covid == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_slice_is_set_upright_and_its_maps_lie_as_it_does(model, diseased_phantom, turns):
    pixels = np.asarray(diseased_phantom.picture())[40:-20]
    upright, turned = model.predict(pixels), model.predict(np.rot90(pixels, -turns))
    assert (turned.quarter_turns, turned.p_covid) == (turns, upright.p_covid)
    placed = np.rot90(turned.maps["vgg16"], turns)
    np.testing.assert_allclose(placed, upright.maps["vgg16"], atol=0.03)


def test_oblong_pixels_are_squared_before_scoring(model, diseased_phantom):
    scan = diseased_phantom.scan
    down, across = scan.spacing_mm
    squat = model.predict(replace(scan, pixels=scan.pixels[::2], spacing_mm=(2 * down, across)))
    assert squat.p_covid == pytest.approx(model.predict(scan).p_covid, abs=0.1)
    assert diseased_phantom.lesion[::2].flat[squat.maps["vgg16"].argmax()]


def mediastinal(scan):
    return ((scan.pixels.clip(-160, 240) + 160) * (255 / 400)).astype(np.uint8)


@pytest.mark.parametrize(
    ("make", "refusal"),
    [
        (lambda p: np.full((300, 300), 90, np.uint8), Refusal.BLANK),
        (lambda p: p.picture().resize((48, 48)), Refusal.TOO_SMALL),
        (lambda p: ImageOps.colorize(p.picture(), "blue", "red"), Refusal.COLOUR),
        (lambda p: ImageOps.invert(p.picture()), Refusal.INVERTED),
        (lambda p: Image.radial_gradient("L"), Refusal.NOT_AXIAL_CHEST_CT),
        (lambda p: ImageOps.posterize(p.picture(), 3), Refusal.FEW_GREYS),
        (lambda p: mediastinal(p.scan), Refusal.CLIPPED_WINDOW),
        (lambda p: (p.scan.pixels + 1024).clip(0, 255).astype(np.uint8), Refusal.CLIPPED_WINDOW),
        (lambda p: p.scan.pixels.clip(-600, 600), Refusal.CLIPPED_VALUES),
        (lambda p: p.scan.pixels.clip(-1024, -500), Refusal.CLIPPED_VALUES),
        (lambda p: cv2.equalizeHist(np.asarray(p.picture())), Refusal.EQUALISED),
        (lambda p: np.tile(p.picture(), (2, 3)), Refusal.MONTAGE),
        (lambda p: np.asarray(p.picture()) * p.lung, Refusal.MASKED),
    ],
)
def test_what_cannot_be_scored_is_refused_with_its_reason(model, clear_phantom, make, refusal):
    result = model.predict(make(clear_phantom))
    assert (result.verdict, result.p_covid, result.maps) == ("refused", None, {})
    assert result.reason == refusal.value


@pytest.mark.parametrize("range_hu", [(-1000, 400), (-1250, 250), (-1000, 0)])
def test_the_clipping_that_data_sets_usually_have_is_scored(model, diseased_phantom, range_hu):
    assert model.predict(diseased_phantom.scan.pixels.clip(*range_hu)).verdict == "COVID"


def test_a_lung_window_is_scored_even_where_the_lung_is_one_flat_grey(model, clear_phantom):
    flat = np.maximum(np.asarray(clear_phantom.picture()), 100)
    assert model.predict(flat).verdict == "non-COVID"


@pytest.mark.parametrize("position_mm", [150, -170])
def test_slices_beyond_the_lungs_are_refused(model, position_mm):
    assert model.predict(phantom_slice(position_mm=position_mm).scan).verdict == "refused"


@pytest.mark.parametrize("shape", [(1, 900), (64, 8000), (64, 64), (700, 70)])
def test_noise_of_any_shape_is_refused(model, shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert model.predict(noise).verdict == "refused"


def test_threads_each_get_the_answer_for_their_own_slice(model, clear_phantom, diseased_phantom):
    scans = [clear_phantom.scan, diseased_phantom.scan]
    expected = [model.predict(scan).p_covid for scan in scans]
    with ThreadPoolExecutor(6) as pool:
        assert [each.p_covid for each in pool.map(model.predict, scans * 8)] == expected * 8


def test_real_images_of_other_things_are_refused(model, real_data):
    paths = sorted(real_data.glob("not_chest_ct/*/*"))
    assert len(paths) > 100
    assert [path.name for path in paths if model.predict(path).verdict != "refused"] == []


def test_real_mediastinal_windows_are_refused_as_clipped(model, real_data):
    paths = sorted(real_data.glob("formats/mediastinal_window_*.png"))
    assert [model.predict(path).refusal for path in paths] == [Refusal.CLIPPED_WINDOW] * 2


def test_a_diseased_lung_in_a_mediastinal_window_is_never_scored(model, real_data):
    scans = [read_slice(path) for path in sorted(real_data.glob("covid_ct_md/P002/*"))[25:120:7]]
    assert {model.predict(mediastinal(scan)).verdict for scan in scans} == {"refused"}


def test_the_sickest_real_slices_are_scored(model, real_data):
    verdicts = [model.predict(path).verdict for path in real_data.glob("sirm/images/*")]
    assert len(verdicts) == 50
    assert verdicts.count("refused") <= 1
