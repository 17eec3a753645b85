import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covfuse.model.bundle.schema import Preprocessing
from covfuse.model.lung_areas import lung_areas
from covfuse.model.preprocess.crop import Crop
from covfuse.model.preprocess.geometry import Box, content_box, cut, redraw
from covfuse.model.preprocess.grey import anchored

seeded = settings(derandomize=True, deadline=None, max_examples=40)
margin = st.integers(0, 30)


@seeded
@given(margin, margin, margin, margin, st.integers(0, 255), st.integers(0, 255))
def test_plain_borders_are_trimmed_however_wide(left, top, right, bottom, inner, outer):
    picture = np.random.default_rng(0).integers(0, 256, (40, 50), np.uint8)
    framed = np.pad(picture, ((top, bottom), (left, right)), constant_values=inner)
    framed = np.pad(framed, 5, constant_values=outer)
    assert content_box(framed) == Box(left + 5, top + 5, left + 55, top + 45)


@seeded
@given(st.integers(-20, 22), st.integers(-20, 22), st.integers(48, 120), st.integers(48, 120))
def test_a_spot_cut_out_and_drawn_back_stays_where_it_was(left, top, right, bottom):
    down, across = np.indices((80, 100))
    image = np.exp(-((down - 34.5) ** 2 + (across - 35.5) ** 2) / 12).astype(np.float32)
    box = Box(left, top, right, bottom)
    back = redraw(cut(image, box, (60, 70)), box, Box.of(image), image.shape)
    centre = [(axis * back).sum() / back.sum() for axis in np.indices(back.shape)]
    assert centre == pytest.approx([34.5, 35.5], abs=0.05)


@seeded
@given(st.floats(0.1, 50), st.floats(-1000, 1000))
def test_anchored_grey_is_the_same_in_any_unclipped_window(gain, offset):
    lung = np.zeros((60, 60), np.float32)
    lung[15:45, 15:45] = 1
    image = (1 - lung + np.random.default_rng(0).normal(0, 0.1, lung.shape)).astype(np.float32)
    np.testing.assert_allclose(
        anchored(image * gain + offset, lung, Preprocessing()),
        anchored(image, lung, Preprocessing()),
        atol=0.01,
    )


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ([(10, 40), (60, 80)], (30, 20)),
        ([(5, 60), (85, 95)], (55, 10)),
        ([(10, 55)], (45, 0)),
        ([(45, 90)], (0, 45)),
    ],
)
def test_each_lung_is_counted_whole_on_its_own_side(columns, expected):
    lung = np.zeros((1, 100), np.float32)
    for start, end in columns:
        lung[:, start:end] = 1
    whole = Box.of(lung)
    areas = lung_areas(Crop(lung, lung, whole, whole, whole), lung, lung.size)
    assert [area.total_px for area in areas] == pytest.approx(expected)
    assert [area.affected_px for area in areas] == pytest.approx(expected)
