"""Finds the lungs in an image of any framing."""

from dataclasses import dataclass

import cv2
import numpy as np

from covfuse.model.bundle.schema import Preprocessing
from covfuse.model.engines.on_torch import Run
from covfuse.model.network.lung_finder import EFFUSION, LUNG, VIEW_SHAPE
from covfuse.model.preprocess.geometry import Box, content_box, cut, resize
from covfuse.model.preprocess.grey import stretch


@dataclass(frozen=True, eq=False)
class LungView:
    """What the lung finder saw in one box of an image."""

    frame: Box
    """The image without its borders."""
    box: Box
    image: np.ndarray
    """The grey levels in `box`, at the size that the finder sees."""
    lung: np.ndarray
    """Probability, over `box`."""
    effusion_share: float
    """Of `box`. Zero from a finder that was not taught effusions."""
    gate_features: np.ndarray

    @property
    def bounds(self) -> Box | None:
        found = self.lung > 0.5
        return self.box.around(found) if found.any() else None


def find_lungs(image: np.ndarray, run: Run, settings: Preprocessing) -> LungView:
    """Look at the whole image, then closely at the lungs, so that framing hardly matters."""
    frame = content_box(image)
    first = _look(image, frame, frame, run, settings)
    if (bounds := first.bounds) is None:
        return first
    return _look(image, frame, close_box(bounds, frame, settings), run, settings)


def close_box(lungs: Box, frame: Box, settings: Preprocessing) -> Box:
    least = settings.least_frame_share * min(frame.width, frame.height)
    sides = (max(settings.close_view_scale * side, least) for side in (lungs.width, lungs.height))
    return lungs.resized(*sides).within(frame)


def _look(image: np.ndarray, frame: Box, box: Box, run: Run, settings: Preprocessing) -> LungView:
    seen = cut(image, box, VIEW_SHAPE)
    logits, features = run(stretch(seen, settings))
    lung = 1 / (1 + np.exp(-resize(logits[LUNG], VIEW_SHAPE).clip(-20, 20)))
    effusion_share = float((logits[EFFUSION:] > 0).sum() / logits[LUNG].size)
    return LungView(frame, box, seen, _without_specks(lung, settings), effusion_share, features)


def _without_specks(lung: np.ndarray, settings: Preprocessing) -> np.ndarray:
    _, labels, stats, _ = cv2.connectedComponentsWithStats((lung > 0.5).astype(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA].copy()
    areas[0] = 0
    kept = (areas >= max(settings.speck_share * areas.max(), settings.speck_px)).astype(np.uint8)
    return lung * cv2.dilate(kept.take(np.asarray(labels, np.int32)), np.ones((3, 3), np.uint8))
