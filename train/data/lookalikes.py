"""Finds slices that look alike, from their thumbnails."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from covfuse.scans.read import read_slice
from covfuse.scans.slice import Slice
from train.data.sample import Sample

THUMBNAIL_PX = 32
SAME_PATIENT = 0.65
"""Slices of two Soares patients reach 0.66 at most; one patient's repeats, 0.76 to 0.91."""
SAME_IMAGE = 0.97


def thumbnail(scan: Slice) -> np.ndarray:
    pixels = scan.pixels.astype(np.float32)
    if scan.is_hounsfield:
        pixels = pixels.clip(-1350, 150)  # The lung window, in which pictures are exported.
    return cv2.resize(pixels, (THUMBNAIL_PX, THUMBNAIL_PX), interpolation=cv2.INTER_AREA)


def read_thumbnails(samples: Sequence[Sample]) -> np.ndarray:
    thumbnails = [thumbnail(read_slice(sample.path)) for sample in samples]
    return np.array(thumbnails, np.float32).reshape(-1, THUMBNAIL_PX, THUMBNAIL_PX)


def fingerprints(thumbnails: np.ndarray) -> np.ndarray:
    """Unit vectors of fine detail. The coarse picture, two dark lungs, is everyone's."""
    detail = thumbnails - gaussian_filter(thumbnails, (0, 1, 1))
    detail = detail.reshape(-1, THUMBNAIL_PX**2)
    return detail / np.maximum(np.linalg.norm(detail, axis=1, keepdims=True), 1e-2)


def nearest(
    queries: np.ndarray,
    references: np.ndarray,
    penalty: np.ndarray | float = 0,
    groups: Sequence[str] | None = None,
) -> np.ndarray:
    """For each query, the reference with the highest dot product less its `penalty`.

    With half the squared length as the penalty, that is the least distance. Where the queries are
    the references, `groups` keeps each from matching its own group.
    """
    group_of = None if groups is None else np.unique(groups, return_inverse=True)[1]
    found = []
    for rows in np.array_split(np.arange(len(queries)), len(queries) // 512 + 1):
        closeness = queries[rows] @ references.T - penalty
        if group_of is not None:
            closeness[group_of[rows, None] == group_of] = -np.inf
        found.append(closeness.argmax(axis=1))
    return np.concatenate(found)


def closest_match(queries: np.ndarray, references: np.ndarray) -> np.ndarray:
    """Each query fingerprint's highest correlation with any reference; -1 if there is none."""
    if not len(references):
        return np.full(len(queries), -1.0)
    return np.vecdot(queries, references[nearest(queries, references)])
