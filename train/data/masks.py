"""Reads lung and lesion masks."""

from pathlib import Path

import numpy as np

from covfuse.model.preprocess.geometry import resize
from covfuse.scans.read import read_slice


def read_mask(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    """At `shape`, the share of each pixel that lies inside."""
    return resize((read_slice(path).pixels > 0).astype(np.float32), (shape[0], shape[1]))
