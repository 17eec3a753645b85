"""From a slice to what the backbones see, or to the reason for refusing it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from covfuse.model.bundle.schema import Architecture
from covfuse.model.engines.run import Run
from covfuse.model.network.gate import Gate
from covfuse.model.network.lung_finder import Sighting, find_lungs
from covfuse.model.prediction import Refusal
from covfuse.model.preprocess.geometry import Box, cut, redraw, resize
from covfuse.model.preprocess.grey import anchored_lungs, anchors, grey_levels
from covfuse.scans.slice import Slice

MIN_SIDE_PX = 64
MAX_SIDE_PX = 1536
"""Larger images are shrunk first: they hold no more detail than the scanner gave."""
MAX_COLOURED_SHARE = 0.3
MIN_GREYS = 16
MIN_LUNG_SHARE = 0.04
"""Of the lung crop."""
MAX_CLIPPED_SHARE = 0.5
"""Of the aerated lung, at the window's floor."""

_UNDO_QUARTER_TURN = np.array([[0, -1, 1], [1, 0, 0], [0, 0, 1.0]])


@dataclass(frozen=True, eq=False)
class Crop:
    """What the backbones see of a slice."""

    image: np.ndarray
    lung: np.ndarray
    """Probability, at the image's size."""
    box: Box
    upright: Box
    """The whole slice, once set upright, on which `box` and `frame` lie."""
    frame: Box
    """The slice without its borders."""
    quarter_turns: int = 0

    @property
    def to_input(self) -> np.ndarray:
        """2 x 3 affine from the crop's unit square to that of the slice as it came."""
        on_upright = np.linalg.inv(self.upright.from_unit_square()) @ self.box.from_unit_square()
        return (np.linalg.matrix_power(_UNDO_QUARTER_TURN, self.quarter_turns) @ on_upright)[:2]

    @property
    def frame_middle(self) -> float:
        """Across the crop, from 0 to 1."""
        return ((self.frame.left + self.frame.right) / 2 - self.box.left) / self.box.width


def prepare(scan: Slice, run: Run, gate: Gate, architecture: Architecture) -> Crop | Refusal:
    """`run` is the lung finder on some engine."""
    if scan.coloured_share > MAX_COLOURED_SHARE:
        return Refusal.COLOUR
    grey = square_pixels(scan)
    if grey.min() == grey.max():
        return Refusal.BLANK
    if min(grey.shape) < MIN_SIDE_PX:
        return Refusal.TOO_SMALL
    sighting = find_lungs(grey, run)
    opinion = gate.judge(sighting.gate_features)
    if turns := opinion.quarter_turns:
        grey = np.ascontiguousarray(np.rot90(grey, turns))
        sighting = find_lungs(grey, run)
        opinion = gate.judge(sighting.gate_features)
    if not opinion.may_be_chest:
        return Refusal.NOT_AXIAL_CHEST_CT
    crop = lung_crop(grey, sighting, architecture.input_shape)
    if crop is None:
        return Refusal.NO_LUNG
    if not scan.is_hounsfield and _is_clipped(sighting):
        return Refusal.CLIPPED_WINDOW
    if not opinion.is_upright_chest:
        return Refusal.NOT_AXIAL_CHEST_CT
    if len(np.unique(scan.pixels[::3, ::3])) < MIN_GREYS:
        return Refusal.FEW_GREYS
    if architecture.kind == "paper":
        lung = redraw(sighting.lung, sighting.view, crop.upright, architecture.input_shape)
        crop = replace(crop, image=whole_image(grey, lung.shape), lung=lung, box=crop.upright)
    return replace(crop, quarter_turns=turns)


def square_pixels(scan: Slice) -> np.ndarray:
    """The slice's grey levels, undistorted and of a workable size."""
    grey = grey_levels(scan)
    spacing = np.array(scan.spacing_mm or (1.0, 1.0))
    sides = grey.shape * spacing / spacing.min()
    rows, columns = np.ceil(sides * min(1, MAX_SIDE_PX / sides.max()) - 0.5).clip(min=1).astype(int)
    return grey if (rows, columns) == grey.shape else resize(grey, (rows, columns))


def lung_crop(grey: np.ndarray, sighting: Sighting, shape: tuple[int, int]) -> Crop | None:
    """The lungs in anchored grey. None where there is almost no lung."""
    bounds, frame = sighting.bounds, sighting.frame
    if bounds is None:
        return None
    aspect = shape[1] / shape[0]
    least = 0.5 * min(frame.width, frame.height)  # a sliver must not be stretched to fill the crop
    width = max(1.04 * bounds.width, 1.04 * bounds.height * aspect, least)
    box = bounds.resized(width, width / aspect)
    lung = redraw(sighting.lung, sighting.view, box, shape)
    if (lung > 0.5).mean() < MIN_LUNG_SHARE:
        return None
    inner = frame.resized(frame.width - 2, frame.height - 2)
    in_frame = redraw(np.ones(shape, np.float32), inner, box, shape) > 0.99
    image = anchored_lungs(cut(grey, box, shape), lung, in_frame)
    return Crop(image, lung, box, Box.of(grey), frame)


def whole_image(grey: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The paper's input: the image as it is, in [0, 1]."""
    low, high = (0.0, 255.0) if grey.dtype == np.uint8 else (float(grey.min()), float(grey.max()))
    return (cut(grey, Box.of(grey), shape) - low) / (high - low)


def _is_clipped(sighting: Sighting) -> bool:
    """Whether most of the aerated lung is one flat black, as in a mediastinal window."""
    darkest, tissue = anchors(sighting.image, sighting.lung)
    if darkest > 0.1 * tissue:  # a flat grey is the scanner's own floor, not the window's
        return False
    core = cv2.erode((sighting.lung > 0.5).astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    levels = (sighting.image[core] - darkest) / (tissue - darkest)
    # Dense lesions survive any window, so they are not counted.
    return bool((levels <= 0.006).sum() > MAX_CLIPPED_SHARE * (levels < 0.3).sum())
