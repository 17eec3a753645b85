"""What viewers, papers and people put around and on a slice. Layers are an image and its masks."""

import cv2
import numpy as np

from covfuse.model.preprocess.geometry import Box, cut
from train.data.augment.exports import Rng


def round_field(image: np.ndarray, lung: np.ndarray, rng: Rng) -> np.ndarray:
    """The dark corners outside a scanner's round field of view, as wide windows show them."""
    rows, columns = image.shape
    field = cv2.dilate((lung > 0.5).astype(np.uint8), np.ones((7, 7), np.uint8))
    radius = round(max(rows, columns) * rng.uniform(0.48, 0.6))
    cv2.circle(field, (columns // 2, rows // 2), radius, (1,), -1)
    lift = rng.uniform(0, 0.55)
    return ((lift + (1 - lift) * image) * field).astype(np.float32)


def screenshot(layers: list[np.ndarray], rng: Rng) -> list[np.ndarray]:
    """Put the image in a viewer's window, with panels and text."""
    image, *masks = layers
    rows, columns = image.shape
    margins = (rng.uniform(0, [[0.25], [0.55]], (2, 2)) * [[rows], [columns]]).astype(int)
    ground = float(rng.choice([0, 0, rng.random(), 1]))
    page = np.pad((image.clip(0, 1) * 255).astype(np.uint8), margins, constant_values=ground * 255)
    if rng.random() < 0.5:
        page[:, : int(margins[1, 0] * rng.random())] = rng.integers(256)
        page[: int(margins[0, 0] * rng.random())] = rng.integers(256)
    for _ in range(rng.integers(0, 9)):
        text = "".join(map(chr, rng.integers(48, 91, rng.integers(2, 12))))
        x = rng.choice([0.02, 0.8]) * page.shape[1]
        y = (rng.uniform(0.03, 0.18) + rng.choice([0, 0.8])) * page.shape[0]
        ink = (255 if ground < 0.6 else 0,)
        cv2.putText(page, text, (int(x), int(y)), 0, rows / rng.uniform(600, 1200), ink)
    return [page.astype(np.float32) / 255, *(np.pad(mask, margins) for mask in masks)]


def plot_axes(layers: list[np.ndarray], rng: Rng) -> list[np.ndarray]:
    """Put the image on a white page with axes, ticks and a title, as a plotting library does."""
    image, *masks = layers
    rows, columns = image.shape
    margins = (rng.uniform(0.07, [[0.2], [0.45]], (2, 2)) * [[rows], [columns]]).astype(int)
    page = np.pad((image.clip(0, 1) * 255).astype(np.uint8), margins, constant_values=255)
    top, left, size = int(margins[0, 0]), int(margins[1, 0]), rows / rng.uniform(700, 1100)
    cv2.rectangle(page, (left, top), (left + columns, top + rows), (0,))
    for step in range(6):
        x, y = left + step * columns * 2 // 11, top + step * rows * 2 // 11
        cv2.putText(page, str(100 * step), (x - 8, top + rows + 13), 0, size, (0,))
        cv2.putText(page, f"{100 * step}-", (left - 22, y + 3), 0, size, (0,))
    cv2.putText(page, "Slice", (left + columns // 3, top - 5), 0, 1.4 * size, (0,))
    if rng.random() < 0.4:  # a colour bar
        page[top : top + rows, left + columns + 6 :][:, :10] = np.linspace(255, 0, rows)[:, None]
    return [page.astype(np.float32) / 255, *(np.pad(mask, margins) for mask in masks)]


def tight_crop(layers: list[np.ndarray], rng: Rng) -> list[np.ndarray]:
    """Cut close to the first mask, or a little into it, and at times squeeze that to a square."""
    whole = Box.of(layers[0])
    inner = whole.around(layers[1] > 0.5)
    sides = np.maximum(rng.uniform(0.92, 1.15, 2) * (inner.width, inner.height), whole.height / 3)
    box = inner.resized(*sides).within(whole)
    shape = (box.width if rng.random() < 0.4 else box.height, box.width)
    return [cut(layer, box, shape) for layer in layers]


def annotate(image: np.ndarray, rng: Rng) -> np.ndarray:
    """Draw the rings, boxes and arrows of a teaching case."""
    image, size = image.copy(), np.array(image.shape[::-1])
    for _ in range(rng.integers(1, 4)):
        at = rng.uniform(0.15, 0.85, 2) * size
        reach = rng.uniform(0.04, 0.2, 2) * size
        start, end = (tuple(map(int, point)) for point in (at, at + reach * rng.choice([-1, 1], 2)))
        ink, width, kind = (float(rng.choice([0, 0.3, 1])),), int(rng.integers(1, 3)), rng.random()
        if kind < 0.45:
            cv2.ellipse(image, start, tuple(map(int, reach)), 0, 0, 360, ink, width)
        elif kind < 0.6:
            cv2.rectangle(image, start, end, ink, width)
        else:
            cv2.arrowedLine(image, end, start, ink, width + 1, tipLength=0.3)
    return image
