"""One slice as reports show it: the original and an overlay for each backbone."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from covfuse.model.prediction import BACKBONE_TITLES
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports.overlay import overlay, png_bytes, text_strip, with_legend, with_notice
from covfuse.reports.summary import summarise
from covfuse.reports.wording import HEADLINES, percent
from covfuse.scans.window import display_grey

ORIGINAL = "Original"
SIDE_PX = 512


def panels(result: SeriesPrediction, index: int) -> dict[str, np.ndarray]:
    """uint8 RGB squares by title, in true proportion. A refused slice has only the original."""
    scan, prediction = result.series.read(index), result.slices[index]
    extent = np.multiply(scan.pixels.shape, scan.spacing_mm or 1)
    rows, columns = (max(1, round(side)) for side in extent * SIDE_PX / extent.max())
    resized = Image.fromarray(display_grey(scan)).resize((columns, rows), Image.Resampling.LANCZOS)
    grey = np.asarray(resized)
    pictures = {ORIGINAL: grey} | {
        BACKBONE_TITLES[name]: overlay(grey, heat)
        for name, heat in prediction.maps_at((rows, columns)).items()
    }
    is_oriented = has_known_sides(result, index)
    return {title: _framed(pixels, is_oriented) for title, pixels in pictures.items()}


def has_known_sides(result: SeriesPrediction, index: int) -> bool:
    """A slice that the model had to turn does not lie as its file says."""
    return result.series.frames[index].is_oriented and not result.slices[index].quarter_turns


def finding_strip(result: SeriesPrediction, index: int) -> np.ndarray:
    """A line under a panel that says which slice it is, and its probability."""
    p_covid = result.slices[index].p_covid
    said = HEADLINES["refused"] if p_covid is None else f"probability of COVID {percent(p_covid)}"
    return text_strip(SIDE_PX, f"Slice {index + 1} of {len(result.slices)}: {said}")


def key_slices_png(result: SeriesPrediction) -> bytes:
    """A row of labelled panels for each key slice."""
    rows = []
    for index in sorted(summarise(result).key_slices):
        pictures = panels(result, index)
        _, *backbones = pictures
        labels = [finding_strip(result, index), *(text_strip(SIDE_PX, name) for name in backbones)]
        rows += [np.hstack(list(pictures.values())), np.hstack(labels)]
    return png_bytes((with_legend if backbones else with_notice)(np.vstack(rows)))


def _framed(pixels: np.ndarray, is_oriented: bool) -> np.ndarray:
    rows, columns = pixels.shape[:2]
    square = Image.new("RGB", (SIDE_PX, SIDE_PX))
    square.paste(Image.fromarray(pixels), ((SIDE_PX - columns) // 2, (SIDE_PX - rows) // 2))
    if is_oriented:
        draw, font = ImageDraw.Draw(square), ImageFont.load_default(22)
        for letter, x in (("R", 16), ("L", SIDE_PX - 16)):
            draw.text((x, 20), letter, font=font, anchor="mm", stroke_width=2, stroke_fill="black")
    return np.asarray(square)
