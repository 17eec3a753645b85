"""Slices as the lung finder and the gate may meet them."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from covfuse.model.network.lung_finder import VIEW_SHAPE, close_view
from covfuse.model.preprocess.crop import square_pixels
from covfuse.model.preprocess.geometry import Box, content_box, cut, resize
from covfuse.model.preprocess.grey import anchors, stretch
from covfuse.scans.read import read_slice
from train.data.augment.exports import Rng, move, rescan, rewindow, round_field, screenshot
from train.data.augment.lesions import paint_opacities

WORKING_SIDE_PX = 256


@dataclass(frozen=True)
class Outlined:
    """A small copy of a slice, stretched to [0, 1], with its lungs."""

    image: np.ndarray
    lung: np.ndarray


def read_grey(path: Path) -> np.ndarray:
    return square_pixels(read_slice(path))


def read_small(path: Path) -> np.ndarray:
    grey = read_grey(path).astype(np.float32)
    scale = WORKING_SIDE_PX / max(grey.shape)
    return stretch(resize(grey, (round(grey.shape[0] * scale), round(grey.shape[1] * scale))))


def reexport(item: Outlined, rng: Rng, paint: float = 0.0) -> Outlined:
    """The slice in another pose, window and frame. `paint` is the chance of added opacities."""
    image, lung = move([item.image, item.lung], rng, degrees=14, zoom=0.12)
    darkest, tissue = anchors(image, lung) if lung.max() > 0.5 else (0.0, 1.0)
    if tissue - darkest > 0.2:
        image = np.maximum((image - darkest) / (tissue - darkest), -0.45)
    if rng.random() < paint:
        for _ in range(rng.integers(1, 4)):
            image, _ = paint_opacities(image, lung, 1.0, rng, max_share=0.95)
    image = rewindow(rescan(image, rng), rng)
    if rng.random() < 0.25:
        image = round_field(image, lung, rng)
    if rng.random() < 0.25:
        image, lung = screenshot([image, lung], rng)
    return Outlined(image, lung)


def lung_finder_example(item: Outlined, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """One of the two views that `find_lungs` takes, and the lungs in it."""
    if rng.random() < 0.08:  # a window that clips the lungs to the black of the air outside
        item = Outlined(stretch(np.maximum(item.image, rng.uniform(0.15, 0.7))), item.lung)
    item = reexport(item, rng, paint=0.55)
    view = frame = content_box(item.image)
    if item.lung.max() > 0.5 and rng.random() < 0.65:
        close = close_view(Box.of(item.lung).around(item.lung > 0.5), frame)
        width, height = rng.uniform(0.8, 1.15, 2) * (close.width, close.height)
        view = close.resized(width, height).within(frame)
    if min(view.width, view.height) < 8:
        view = Box.of(item.image)
    turns = int(rng.integers(4)) if rng.random() < 0.2 else 0
    image, lung = (np.rot90(cut(each, view, VIEW_SHAPE), turns) for each in (item.image, item.lung))
    half = cv2.resize(lung.copy(), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return stretch(image)[None].copy(), half[None]
