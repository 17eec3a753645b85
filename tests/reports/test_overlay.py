import io

import numpy as np
import pytest
from PIL import Image

from covfuse.model.prediction import VISIBLE_EVIDENCE
from covfuse.reports.overlay import COLOUR_TABLE, overlay, png_bytes, text_strip, with_legend
from covfuse.reports.wording import DEVICE_CAVEAT, percent

GREY = np.random.default_rng(0).integers(0, 256, (40, 50), np.uint8)


def test_nothing_is_drawn_below_visible_evidence_or_at_no_opacity():
    weak = np.linspace(0, VISIBLE_EVIDENCE - 1e-6, GREY.size).reshape(GREY.shape)
    assert (overlay(GREY, weak, 1) == GREY[..., None]).all()
    assert (overlay(GREY, np.ones(GREY.shape), 0) == GREY[..., None]).all()
    assert (overlay(GREY, weak * 0 + VISIBLE_EVIDENCE + 0.01) != GREY[..., None]).any()


def test_a_value_has_one_colour_whatever_else_is_in_the_map():
    mild = np.full(GREY.shape, 0.5)
    with_a_peak = mild.copy()
    with_a_peak[0] = 1
    assert np.array_equal(overlay(GREY, mild)[1:], overlay(GREY, with_a_peak)[1:])


def test_stronger_evidence_is_brighter_so_that_colour_vision_is_not_needed():
    visible = COLOUR_TABLE[COLOUR_TABLE[:, 3] > 0, :3]
    assert (np.diff(visible[::8] @ [0.2126, 0.7152, 0.0722]) > 0).all()


def test_an_overlay_blends_the_tables_colour_over_the_grey():
    red, green, blue, _ = COLOUR_TABLE[255].tolist()
    blended = overlay(np.array([[200, 10]], np.uint8), np.array([[1.0, 0.0]]), 0.25)
    assert blended[0, 0] == pytest.approx([150 + c / 4 for c in (red, green, blue)], abs=0.5)
    assert blended[0, 1].tolist() == [10] * 3


@pytest.mark.parametrize("width", [1, 320, 512, 1536])
def test_a_download_keeps_every_pixel_above_its_legend_and_the_notice(width):
    picture = np.tile(overlay(GREY, GREY / 255), (1, 31, 1))[:, :width]
    saved = np.asarray(Image.open(io.BytesIO(png_bytes(with_legend(picture, "ResNet-50")))))
    assert np.array_equal(saved[: len(picture), :width], picture)
    below = saved[len(picture) :]
    assert (below == COLOUR_TABLE[255, :3]).all(axis=2).any(), "the scale"
    notice = text_strip(saved.shape[1], DEVICE_CAVEAT)
    assert notice.any() and np.array_equal(below[-len(notice) :], notice)
    assert not below[:, [0, -1]].any(), "no word is cut off"


def test_a_probability_is_never_shown_as_a_certainty():
    assert [percent(p) for p in (0, 0.004, 0.5, 0.996, 1)] == ["<1%", "<1%", "50%", ">99%", ">99%"]
