"""The ways one slice can differ between scanners and exports. Images are float32, about [0, 1]."""

import cv2
import numpy as np

from covfuse.model.preprocess.geometry import resize

Rng = np.random.Generator


def smooth_noise(shape: tuple[int, ...], cell_px: float, rng: Rng) -> np.ndarray:
    """Noise of about unit spread whose blobs are about `cell_px` wide."""
    coarse = [max(round(side / cell_px), 1) + 1 for side in shape]
    noise = rng.standard_normal(coarse, dtype=np.float32)
    return cv2.resize(noise, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def move(layers: list[np.ndarray], rng: Rng, degrees: float, zoom: float) -> list[np.ndarray]:
    """Mirror, turn, scale and shift an image and its masks together."""
    rows, columns = layers[0].shape
    centre = np.array([columns - 1, rows - 1]) / 2
    scale = np.exp(rng.uniform(-zoom, zoom / 2) + rng.uniform(-0.07, 0.07, 2))
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(-degrees, degrees), 1)[:, :2]
    linear = turn * scale * [rng.choice([-1, 1]), 1]
    shift = centre - linear @ centre + rng.uniform(-0.04, 0.04, 2) * [columns, rows]
    matrix = np.column_stack([linear, shift])
    image, *masks = layers
    return [
        cv2.warpAffine(image, matrix, (columns, rows), borderMode=cv2.BORDER_REPLICATE),
        *(cv2.warpAffine(mask, matrix, (columns, rows)) for mask in masks),
    ]


def rescan(image: np.ndarray, rng: Rng) -> np.ndarray:
    """Another reconstruction kernel, resolution and dose."""
    kind = rng.random()
    if kind < 0.25:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.2))
    elif kind < 0.5:
        blurred = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.7, 2.0))
        image = image + (image - blurred) * rng.uniform(0.3, 1.5)
    elif kind < 0.65:
        scale = rng.uniform(0.45, 0.9)
        small = resize(image, (round(image.shape[0] * scale), round(image.shape[1] * scale)))
        image = resize(small, image.shape)
    if rng.random() < 0.5:
        noise = smooth_noise(image.shape, rng.uniform(1, 2.2), rng)
        image = image + noise * rng.uniform(0.005, 0.05)
    return image


def rewindow(image: np.ndarray, rng: Rng) -> np.ndarray:
    """Another window and gamma, saved in 8 bits, at times as JPEG."""
    low, high = rng.uniform(-0.45, 0.03), rng.uniform(0.8, 1.5)
    levels = np.clip((image - low) / (high - low), 0, 1) ** float(np.exp(rng.normal(0, 0.15)))
    saved: np.ndarray = (levels * 255 + 0.5).astype(np.uint8)
    if rng.random() < 0.3:
        _, data = cv2.imencode(".jpg", saved, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])
        saved = np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))
    return saved.astype(np.float32) / 255
