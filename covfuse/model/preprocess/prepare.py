"""From a slice to what the backbones see, or to the reason for refusing it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from covfuse.model.bundle.schema import Architecture, Preprocessing
from covfuse.model.engines.on_torch import Run
from covfuse.model.network.gate import Gate, GateResult
from covfuse.model.prediction import Refusal
from covfuse.model.preprocess.crop import Crop, lung_crop, whole_image
from covfuse.model.preprocess.faults import fault_in_greys, has_clipped_units, looks_masked
from covfuse.model.preprocess.geometry import content_box, redraw
from covfuse.model.preprocess.grey import lungs_alone, square_pixels
from covfuse.model.preprocess.lungs import LungView, find_lungs
from covfuse.scans.slice import Slice

MIN_SIDE_PX = 64
MAX_COLOURED_SHARE = 0.3
MIN_GREYS = 16
MONTAGE_GRIDS = tuple(product(range(1, 6), repeat=2))[1:]
"""Rows and columns of slices, from 1 x 2 up."""


def prepare(
    scan: Slice,
    run: Run,
    gate: Gate,
    architecture: Architecture,
    settings: Preprocessing,
    chest_turns: int | None = None,
) -> Crop | Refusal:
    """`run` is the lung finder on some engine.

    `chest_turns` is given for a slice of a series that the gate has passed as a whole: the
    anticlockwise quarter turns that set it upright.
    """
    if scan.coloured_share > MAX_COLOURED_SHARE:
        return Refusal.COLOUR
    grey = square_pixels(scan, settings)
    if grey.min() == grey.max():
        return Refusal.BLANK
    if min(grey.shape) < MIN_SIDE_PX:
        return Refusal.TOO_SMALL
    if scan.is_hounsfield and has_clipped_units(scan.pixels):
        return Refusal.CLIPPED_VALUES

    def look(turns: int) -> tuple[np.ndarray, LungView, GateResult]:
        upright = np.ascontiguousarray(np.rot90(grey, turns))
        view = find_lungs(upright, run, settings)
        passed = GateResult(0, may_be_chest=True, is_upright_chest=True)
        return upright, view, gate.judge(view.gate_features) if chest_turns is None else passed

    def is_chest(image: np.ndarray) -> bool:
        view = find_lungs(np.ascontiguousarray(image), run, settings)
        return view.bounds is not None and gate.judge(view.gate_features).is_upright_chest

    upright, view, result = look(chest_turns or 0)
    turns = chest_turns or result.quarter_turns
    if result.quarter_turns:
        upright, view, result = look(turns)
    crop = lung_crop(upright, scan.is_hounsfield, view, architecture.input_shape, settings)
    if (
        crop
        and result.may_be_chest
        and (fault := fault_in_greys(upright, scan.is_hounsfield, view, settings))
    ):
        return fault
    if crop is None or not (result.may_be_chest and result.is_upright_chest):
        if chest_turns is None and (cause := _true_cause(grey, scan.is_hounsfield, is_chest)):
            return cause
        is_past_lungs = crop is None and (result.may_be_chest or scan.is_hounsfield)
        return Refusal.NO_LUNG if is_past_lungs else Refusal.NOT_AXIAL_CHEST_CT
    if len(np.unique(scan.pixels[::3, ::3])) < MIN_GREYS:
        return Refusal.FEW_GREYS
    crop = replace(crop, quarter_turns=turns)
    if architecture.kind == "paper":
        lung = redraw(view.lung, view.box, crop.upright, architecture.input_shape)
        return replace(crop, image=whole_image(upright, lung.shape), lung=lung, box=crop.upright)
    return replace(crop, image=lungs_alone(crop.image, crop.lung, settings))


def _true_cause(
    grey: np.ndarray, is_hounsfield: bool, is_chest: Callable[[np.ndarray], bool]
) -> Refusal | None:
    """Why what did not pass for a slice through the lungs may be one after all."""
    if not is_hounsfield:
        if is_chest(grey.max() - grey):
            return Refusal.INVERTED
        if any(is_chest(first) and is_chest(second) for first, second in _middle_tiles(grey)):
            return Refusal.MONTAGE
    return Refusal.MASKED if looks_masked(grey) else None


def _middle_tiles(grey: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Two neighbours from each grid whose tiles would have a slice's shape."""
    box = content_box(grey)
    content = grey[box.top : box.bottom, box.left : box.right]
    for rows, columns in MONTAGE_GRIDS:
        height, width = box.height / rows, box.width / columns
        if min(height, width) >= MIN_SIDE_PX and 0.9 <= width / height <= 1.6:
            strips = np.array_split(content, rows)
            tiles = [tile for strip in strips for tile in np.array_split(strip, columns, axis=1)]
            yield tiles[len(tiles) // 2 - 1], tiles[len(tiles) // 2]
