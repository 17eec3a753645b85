"""From a slice to what the backbones see, or to the reason for refusing it."""

from dataclasses import replace

import cv2
import numpy as np

from covfuse.model.bundle.schema import Architecture, Preprocessing
from covfuse.model.engines.on_torch import Run
from covfuse.model.network.gate import Gate, GateResult
from covfuse.model.prediction import Refusal
from covfuse.model.preprocess.crop import Crop, lung_crop, whole_image
from covfuse.model.preprocess.geometry import redraw
from covfuse.model.preprocess.grey import anchors, lungs_alone, square_pixels
from covfuse.model.preprocess.lungs import LungView, find_lungs
from covfuse.scans.slice import Slice

MIN_SIDE_PX = 64
MAX_COLOURED_SHARE = 0.3
MIN_GREYS = 16
MAX_CLIPPED_SHARE = 0.5
"""Of the aerated lung, at the window's floor."""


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

    def look(turns: int) -> tuple[np.ndarray, LungView, GateResult]:
        upright = np.ascontiguousarray(np.rot90(grey, turns))
        view = find_lungs(upright, run, settings)
        passed = GateResult(0, may_be_chest=True, is_upright_chest=True)
        return upright, view, gate.judge(view.gate_features) if chest_turns is None else passed

    upright, view, result = look(chest_turns or 0)
    turns = chest_turns or result.quarter_turns
    if result.quarter_turns:
        upright, view, result = look(turns)
    crop = lung_crop(upright, scan.is_hounsfield, view, architecture.input_shape, settings)
    if crop is None and (result.may_be_chest or scan.is_hounsfield):
        return Refusal.NO_LUNG
    if crop is None or not result.may_be_chest:
        return Refusal.NOT_AXIAL_CHEST_CT
    if not scan.is_hounsfield and _is_clipped(view, settings):
        return Refusal.CLIPPED_WINDOW
    if not result.is_upright_chest:
        return Refusal.NOT_AXIAL_CHEST_CT
    if len(np.unique(scan.pixels[::3, ::3])) < MIN_GREYS:
        return Refusal.FEW_GREYS
    crop = replace(crop, quarter_turns=turns)
    if architecture.kind == "paper":
        lung = redraw(view.lung, view.box, crop.upright, architecture.input_shape)
        return replace(crop, image=whole_image(upright, lung.shape), lung=lung, box=crop.upright)
    return replace(crop, image=lungs_alone(crop.image, crop.lung, settings))


def _is_clipped(view: LungView, settings: Preprocessing) -> bool:
    """Whether most of the aerated lung is one flat black, as in a mediastinal window."""
    darkest, tissue = anchors(view.image, view.lung, settings)
    if darkest > 0.1 * tissue:  # a flat grey is the scanner's own floor, not the window's
        return False
    core = cv2.erode((view.lung > 0.5).astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    levels = (view.image[core] - darkest) / (tissue - darkest)
    # Dense lesions survive any window, so they are not counted.
    return bool((levels <= 0.006).sum() > MAX_CLIPPED_SHARE * (levels < 0.3).sum())
