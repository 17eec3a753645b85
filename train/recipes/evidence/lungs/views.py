"""Slices as the lung finder and the gate may meet them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from covfuse.model.network.lung_finder import VIEW_SHAPE
from covfuse.model.preprocess.geometry import Box, content_box, cut, resize
from covfuse.model.preprocess.grey import anchors, square_pixels, stretch
from covfuse.model.preprocess.lungs import close_box
from covfuse.scans.read import read_slice
from train.data.augment.exports import Rng, move, rescan, rewindow
from train.data.augment.frames import annotate, plot_axes, round_field, screenshot, tight_crop
from train.data.augment.lesions import paint_opacities
from train.data.augment.mimics import paint_mass
from train.recipes.evidence.preprocessing import PREPROCESSING

WORKING_SIDE_PX = 256


@dataclass(frozen=True, eq=False)
class Outlined:
    """A small copy of a slice, stretched to [0, 1], with its masks."""

    image: np.ndarray
    lung: np.ndarray
    effusion: np.ndarray
    knows_effusion: bool = False
    """Whether an empty `effusion` means that there is none."""

    @classmethod
    def blank(cls, image: np.ndarray) -> "Outlined":
        return cls(image, np.zeros_like(image), np.zeros_like(image))


def read_small(path: Path) -> np.ndarray:
    grey = square_pixels(read_slice(path), PREPROCESSING).astype(np.float32)
    scale = WORKING_SIDE_PX / max(grey.shape)
    small = resize(grey, (round(grey.shape[0] * scale), round(grey.shape[1] * scale)))
    return stretch(small, PREPROCESSING)


def reexport(item: Outlined, rng: Rng, paint: float = 0.0) -> Outlined:
    """The slice in another pose, window and frame. `paint` is the chance of added opacities."""
    image, lung, effusion = move([item.image, item.lung, item.effusion], rng, degrees=14, zoom=0.12)
    has_lung = lung.max() > 0.5
    darkest, tissue = anchors(image, lung, PREPROCESSING) if has_lung else (0.0, 0.85)
    if tissue - darkest > 0.2:
        image = np.maximum((image - darkest) / (tissue - darkest), -0.45)
    if rng.random() < paint:
        for _ in range(rng.integers(1, 3)):
            image, _ = paint_opacities(image, lung, rng, max_share=0.95)
    if rng.random() < paint / 3:
        image, _ = paint_mass(image, lung, rng, largest_px=12)
    image = rewindow(rescan(image, rng), rng)
    if rng.random() < 0.25:
        image = round_field(image, lung, rng)
    layers = [image, lung, effusion]
    if has_lung and rng.random() < 0.25:
        layers = tight_crop(layers, rng)
    if rng.random() < 0.12:
        layers[0] = annotate(layers[0], rng)
    if rng.random() < 0.3:
        layers = (screenshot if rng.random() < 0.65 else plot_axes)(layers, rng)
    image, lung, effusion = layers
    return Outlined(image, lung, effusion, item.knows_effusion)


def finder_example(item: Outlined, rng: Rng) -> tuple[np.ndarray, ...]:
    """One of the two views that `find_lungs` takes, its masks, and whether effusion is known."""
    if rng.random() < 0.06:  # a window that clips the lungs to the black of the air outside
        clipped = stretch(np.maximum(item.image, rng.uniform(0.15, 0.7)), PREPROCESSING)
        item = Outlined(clipped, item.lung, item.effusion)
    item = reexport(item, rng, paint=0.4)
    view = frame = content_box(item.image)
    if item.lung.max() > 0.5 and rng.random() < 0.7:
        close = close_box(Box.of(item.lung).around(item.lung > 0.5), frame, PREPROCESSING)
        width, height = rng.uniform(0.85, 1.15, 2) * (close.width, close.height)
        view = close.resized(width, height).within(frame)
    elif rng.random() < 0.3:  # the close view that follows from mistaking bowel gas for lung
        view = frame.resized(*rng.uniform(0.5, 0.8, 2) * (frame.width, frame.height))
    if min(view.width, view.height) < 8:
        view = Box.of(item.image)
    turns = int(rng.integers(4)) if rng.random() < 0.12 else 0
    layers = (item.image, item.lung, item.effusion)
    image, *masks = (np.rot90(cut(each, view, VIEW_SHAPE), turns) for each in layers)
    known = np.array([1, item.knows_effusion], np.float32)
    return stretch(image, PREPROCESSING)[None].copy(), np.stack(masks), known
