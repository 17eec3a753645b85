"""Arrays of any type and channel layout become slices."""

import numpy as np

from covfuse.scans.entry import Unreadable
from covfuse.scans.formats.grey_levels import Levels, guess_levels
from covfuse.scans.limits import check_shape
from covfuse.scans.slice import Slice

LUMA = (0.299, 0.587, 0.114)
MAX_CHANNELS = 4
CLEAR_HUE = 1 / 6
"""How far a pixel's channels lie apart, as a share of white, once it counts as coloured.

Tinted grey maps stay under it: Matplotlib's "bone" reaches an eighth.
"""
MARGIN_SHARE = 0.2
"""A row with less than this share of the fullest row's content is margin, axis or caption."""


def slice_from_array(values: np.ndarray, name: str, levels: Levels | None = None) -> Slice:
    """From (rows, columns), or from grey or RGB with or without alpha, channels first or last."""
    if values.dtype.kind not in "biuf":
        raise Unreadable(f"holds {values.dtype} values, not grey levels.")
    if values.ndim > 2:
        values = values.squeeze()
    shape = values.shape
    if values.ndim == 3 and shape[2] > MAX_CHANNELS and _has_channels_first(values):
        values = np.moveaxis(values, 0, 2)
    if values.ndim != 2 and not _has_channels(values):
        raise Unreadable(
            f"has the shape {shape}, but a slice is (rows, columns), in grey or in colour. "
            "For a volume, use predict_series."
        )
    check_shape(*values.shape[:2])
    if values.dtype == bool:
        values = values.astype(np.uint8) * 255
    if values.ndim == 3 and values.shape[2] == 3 and _is_grey(values):
        values = values[..., 0]
    grey, coloured_share = (
        (_grey(values), _coloured_share(values)) if values.ndim == 3 else (values, 0.0)
    )
    levels = levels or guess_levels(grey)
    return Slice(levels.apply(grey), name, levels.is_hounsfield, coloured_share=coloured_share)


def _has_channels_first(values: np.ndarray) -> bool:
    return len(values) == 3 or (len(values) in (2, 4) and _is_grey_or_opaque(values))


def _has_channels(values: np.ndarray) -> bool:
    """Whether the last axis is colour and alpha. A few slices in a pile must not be averaged."""
    if values.ndim != 3 or not 2 <= values.shape[2] <= MAX_CHANNELS:
        return False
    is_plain = values.itemsize == 1 or _is_grey_or_opaque(np.moveaxis(values, 2, 0))
    return is_plain or not guess_levels(values[..., 0]).is_hounsfield


def _is_grey_or_opaque(planes: np.ndarray) -> bool:
    is_flat = (planes[-1] == planes[-1, :1, :1]).all()
    return is_flat or np.array_equal(planes[0], planes[1], equal_nan=True)


def _is_grey(channels: np.ndarray) -> bool:
    return all(np.array_equal(channels[..., 0], channels[..., i]) for i in (1, 2))


def _coloured_share(channels: np.ndarray) -> float:
    if channels.shape[2] < 3:
        return 0.0
    step = max(channels.shape) // 512 + 1
    red, green, blue = (channels[::step, ::step, i].astype(np.float32) for i in range(3))
    brightest = np.maximum(np.maximum(red, green), blue)
    white = brightest.max()
    is_coloured = brightest - np.minimum(np.minimum(red, green), blue) > CLEAR_HUE * white
    if is_coloured[0, 0] or not is_coloured.any():
        return float(is_coloured.mean())
    is_page = ~is_coloured & (np.abs(brightest - brightest[0, 0]) <= 0.02 * white)
    rows, columns = (_off_page(is_page.mean(axis)) for axis in (1, 0))
    return float(is_coloured[rows][:, columns].mean())


def _off_page(page_shares: np.ndarray) -> np.ndarray:
    """The rows, or columns, that cross the picture, however small it is on its page."""
    return 1 - page_shares >= MARGIN_SHARE * (1 - page_shares.min())


def _grey(channels: np.ndarray) -> np.ndarray:
    """As it looks on a black screen."""
    count = channels.shape[2]
    grey = channels[..., 0]
    if count >= 3 and not _is_grey(channels):
        grey = np.zeros(grey.shape, np.float32)
        for i, weight in enumerate(LUMA):
            grey += channels[..., i] * np.float32(weight)
    # An alpha that is the same everywhere says nothing. Some programs leave it at zero.
    if count % 2 == 0 and (alpha := channels[..., -1]).min() < alpha.max():
        grey = grey.astype(np.float32)
        grey *= alpha / np.float32(alpha.max())
    if grey.dtype != channels.dtype and channels.dtype.kind != "f":
        grey = np.rint(grey).astype(channels.dtype)
    return grey
