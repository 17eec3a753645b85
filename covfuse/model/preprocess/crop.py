"""Cuts out what the backbones see, and keeps the geometry that maps a result back."""

from dataclasses import dataclass

import numpy as np

from covfuse.model.bundle.schema import Preprocessing
from covfuse.model.preprocess.geometry import Box, cut, redraw
from covfuse.model.preprocess.grey import anchored
from covfuse.model.preprocess.lungs import LungView

_UNDO_QUARTER_TURN = np.array([[0, -1, 1], [1, 0, 0], [0, 0, 1.0]])


@dataclass(frozen=True, eq=False)
class Crop:
    image: np.ndarray
    lung: np.ndarray
    """Probability, at the image's size."""
    box: Box
    upright: Box
    """The whole slice, once set upright, on which `box` and `frame` lie."""
    frame: Box
    """The slice without its borders."""
    quarter_turns: int = 0
    effusion_share: float = 0.0
    """Of the whole slice."""

    @property
    def to_input(self) -> np.ndarray:
        """2 x 3 affine from the crop's unit square to that of the slice as it came."""
        on_upright = np.linalg.inv(self.upright.from_unit_square()) @ self.box.from_unit_square()
        return (np.linalg.matrix_power(_UNDO_QUARTER_TURN, self.quarter_turns) @ on_upright)[:2]

    @property
    def frame_middle(self) -> float:
        """Across the crop, from 0 to 1."""
        return ((self.frame.left + self.frame.right) / 2 - self.box.left) / self.box.width


def lung_crop(
    grey: np.ndarray,
    is_hounsfield: bool,
    view: LungView,
    shape: tuple[int, int],
    settings: Preprocessing,
) -> Crop | None:
    """The lungs and their surroundings in anchored grey. None where there is almost no lung."""
    bounds, frame = view.bounds, view.frame
    if bounds is None:
        return None
    aspect = shape[1] / shape[0]
    # A sliver must not be stretched to fill the crop.
    least = settings.least_frame_share * min(frame.width, frame.height)
    scale = settings.crop_scale
    width = max(scale * bounds.width, scale * bounds.height * aspect, least)
    box = bounds.resized(width, width / aspect)
    lung = redraw(view.lung, view.box, box, shape)
    if (lung > 0.5).mean() < settings.least_lung_share:
        return None
    inner = frame.resized(frame.width - 2, frame.height - 2)
    in_frame = redraw(np.ones(shape, np.float32), inner, box, shape) > 0.99
    aerated = settings.aerated_hu if is_hounsfield else None
    image = anchored(cut(grey, box, shape), lung, settings, in_frame, aerated)
    effusion_share = view.effusion_share * view.box.width * view.box.height / grey.size
    return Crop(image, lung, box, Box.of(grey), frame, effusion_share=effusion_share)


def whole_image(grey: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The paper's input: the image as it is, in [0, 1]."""
    low, high = (0.0, 255.0) if grey.dtype == np.uint8 else (float(grey.min()), float(grey.max()))
    return (cut(grey, Box.of(grey), shape) - low) / (high - low)
