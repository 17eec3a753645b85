"""Slices as reports show them: the original and an overlay for each backbone."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from covfuse.errors import InputError
from covfuse.model.prediction import BACKBONE_TITLES, Prediction
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports.overlay import (
    DEFAULT_OPACITY,
    overlay,
    png_bytes,
    text_strip,
    with_legend,
    with_notice,
)
from covfuse.reports.summary import summarise
from covfuse.reports.wording import edges, percent, slice_headline
from covfuse.scans.series import Series
from covfuse.scans.slice import Slice
from covfuse.scans.window import Window, display_grey

ORIGINAL = "Original"
SIDE_PX = 512


@dataclass(frozen=True)
class View:
    """How the viewer shows a scan, so that what is saved looks the same."""

    window: Window | None = None
    """None for the slice's default."""
    opacity: float = DEFAULT_OPACITY
    """At 0 there are no overlays, and so no legend."""


USUAL_VIEW = View()


def panels(result: SeriesPrediction, index: int, view: View = USUAL_VIEW) -> dict[str, np.ndarray]:
    """uint8 RGB squares by title, in true proportion. A refused slice has only the original."""
    prediction = result.slices[index]
    scan = _as_scored(result.series, index, prediction)
    grey = fitted_grey(scan, SIDE_PX, view.window)
    maps = prediction.maps_at(grey.shape) if view.opacity else {}
    pictures = {ORIGINAL: grey} | {
        BACKBONE_TITLES[name]: overlay(grey, heat, view.opacity) for name, heat in maps.items()
    }
    is_oriented = has_known_sides(result, index)
    return {title: _on_square(pixels, is_oriented) for title, pixels in pictures.items()}


def fitted_grey(scan: Slice, side_px: float, window: Window | None = None) -> np.ndarray:
    """uint8 in true proportion, with `side_px` on its longer side."""
    extent = np.multiply(scan.pixels.shape, scan.spacing_mm or 1)
    rows, columns = (max(1, round(side)) for side in extent * side_px / extent.max())
    picture = Image.fromarray(display_grey(scan, window))
    return np.asarray(picture.resize((columns, rows), Image.Resampling.LANCZOS))


def overlay_png(
    series: Series, index: int, prediction: Prediction, backbone: str, view: View
) -> bytes:
    """Lossless, and pixel for pixel if they are square, above the colour scale and the notice."""
    scan = _as_scored(series, index, prediction)
    spacing = np.array(scan.spacing_mm or (1, 1))
    grey = fitted_grey(scan, (spacing * scan.pixels.shape).max() / spacing.min(), view.window)
    picture = overlay(grey, prediction.maps_at(grey.shape)[backbone], view.opacity)
    if not view.opacity:
        return png_bytes(with_notice(picture))
    return png_bytes(with_legend(picture, BACKBONE_TITLES[backbone]))


def has_known_sides(result: SeriesPrediction, index: int) -> bool:
    """A slice that the model had to turn does not lie as its file says."""
    return result.has_known_sides and not result.slices[index].quarter_turns


def finding_strip(result: SeriesPrediction, index: int) -> np.ndarray:
    """A line under a panel that says which slice it is, and its probability."""
    prediction = result.slices[index]
    said = slice_headline(prediction)
    if prediction.p_covid is not None:
        said = f"probability of COVID {percent(prediction.p_covid, edges(result.thresholds))}"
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


def _as_scored(series: Series, index: int, prediction: Prediction) -> Slice:
    """A file that has gone since reads as a blank, which must not be saved under its verdict."""
    scan = series.read(index)
    if scan.ruled_out and not prediction.refusal_detail:
        raise InputError(
            "The scan's files were changed or deleted after it was scored. Score it again."
        )
    return scan


def _on_square(pixels: np.ndarray, is_oriented: bool) -> np.ndarray:
    rows, columns = pixels.shape[:2]
    square = Image.new("RGB", (SIDE_PX, SIDE_PX))
    square.paste(Image.fromarray(pixels), ((SIDE_PX - columns) // 2, (SIDE_PX - rows) // 2))
    if is_oriented:
        draw, font = ImageDraw.Draw(square), ImageFont.load_default(22)
        for letter, x in (("R", 16), ("L", SIDE_PX - 16)):
            draw.text((x, 20), letter, font=font, anchor="mm", stroke_width=2, stroke_fill="black")
    return np.asarray(square)
