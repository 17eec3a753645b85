"""Lays a map over a slice, on one colour scale for every slice, so that any two compare."""

import io
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from covfuse.model.prediction import VISIBLE_EVIDENCE
from covfuse.reports.wording import DEVICE_CAVEAT

DEFAULT_OPACITY = 0.6
LEGEND_TITLE = "Evidence for COVID"
LEGEND_TICKS = (VISIBLE_EVIDENCE, 0.5, 0.75, 1.0)
NARROWEST_PX = 320
"""A narrower picture is padded, so that the words under it can be read."""


def quantise(heat: np.ndarray) -> np.ndarray:
    """A map in [0, 1] as uint8 indices into `COLOUR_TABLE`."""
    # Rounding down keeps every value below VISIBLE_EVIDENCE on a transparent entry.
    return (np.clip(heat, 0, 1) * 255).astype(np.uint8)


def _colour_table() -> np.ndarray:
    strength = (np.arange(256) / 255 - VISIBLE_EVIDENCE) / (1 - VISIBLE_EVIDENCE)
    # Inferno brightens steadily, so it reads without colour vision. Its dark end would not show.
    shades = np.interp(strength, (0, 1), (90, 226)).astype(np.uint8)
    colours = cv2.applyColorMap(shades[:, None], cv2.COLORMAP_INFERNO)[:, 0, ::-1]
    alpha = np.interp(strength, (0, 0.2), (110, 255), left=0)
    table = np.column_stack([colours, alpha]).astype(np.uint8)
    table.setflags(write=False)
    return table


COLOUR_TABLE = _colour_table()
"""(256, 4) uint8 RGBA, not premultiplied, by quantised evidence."""


def overlay(grey: np.ndarray, heat: np.ndarray, opacity: float = DEFAULT_OPACITY) -> np.ndarray:
    """Blend a map in [0, 1] over uint8 grey of the same shape. Returns uint8 RGB."""
    return _blends(opacity).take(quantise(heat) * np.uint16(256) + grey, axis=0)


@lru_cache(maxsize=1)
def _blends(opacity: float) -> np.ndarray:
    """The RGB of each evidence over each grey: looking it up is quicker than blending a slice."""
    rgba = COLOUR_TABLE[:, None]
    alpha = rgba[..., 3:] * np.float32(opacity / 255)
    greys = np.arange(256, dtype=np.uint8)[:, None]
    return np.rint(greys * (1 - alpha) + rgba[..., :3] * alpha).astype(np.uint8).reshape(-1, 3)


@lru_cache(maxsize=4)
def legend(width: int, caption: str = "") -> np.ndarray:
    """The colour scale with its ticks on a black strip, as uint8 RGB."""
    unit = _type_size(width)
    font = ImageFont.load_default(unit)
    strip = Image.new("RGB", (width, round(5 * unit)))
    left, right = round(1.5 * unit), width - round(1.5 * unit)
    evidence = np.linspace(VISIBLE_EVIDENCE, 1, right - left)
    bar = np.tile(COLOUR_TABLE[quantise(evidence), :3], (round(unit), 1, 1))
    strip.paste(Image.fromarray(bar), (left, round(2 * unit)))
    draw = ImageDraw.Draw(strip)
    title = f"{caption}: {LEGEND_TITLE}" if caption else LEGEND_TITLE
    draw.text((width / 2, unit), title, font=font, anchor="mm")
    for tick in LEGEND_TICKS:
        x = float(np.interp(tick, (VISIBLE_EVIDENCE, 1), (left, right)))
        draw.text((x, 4 * unit), f"{tick:g}", font=font, anchor="mm")
    return np.asarray(strip)


@lru_cache(maxsize=4)
def text_strip(width: int, words: str) -> np.ndarray:
    """A centred line on black, as uint8 RGB."""
    size = _type_size(width)
    strip = Image.new("RGB", (width, round(2 * size)))
    font = ImageFont.load_default(size)
    ImageDraw.Draw(strip).text((width / 2, size), words, font=font, anchor="mm")
    return np.asarray(strip)


def _type_size(width: int) -> float:
    return max(width / 64, min(width / 30, 14))


def with_legend(rgb: np.ndarray, caption: str = "") -> np.ndarray:
    """The picture, unchanged, above the colour scale and the notice of `with_notice`."""
    rgb = _widened(rgb)
    return with_notice(np.vstack([rgb, legend(rgb.shape[1], caption)]))


def with_notice(rgb: np.ndarray) -> np.ndarray:
    """The caveat is in the pixels, so that it stays with the picture wherever it is shown."""
    rgb = _widened(rgb)
    return np.vstack([rgb, text_strip(rgb.shape[1], DEVICE_CAVEAT)])


def _widened(rgb: np.ndarray) -> np.ndarray:
    return np.pad(rgb, ((0, 0), (0, max(NARROWEST_PX - rgb.shape[1], 0)), (0, 0)))


def png_bytes(pixels: np.ndarray) -> bytes:
    """Lossless PNG of a uint8 grey or RGB picture."""
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def jpeg_bytes(pixels: np.ndarray) -> bytes:
    """For a PDF, which takes a JPEG as it is and would spend a second packing PNGs again."""
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=95, subsampling=0)
    return buffer.getvalue()
