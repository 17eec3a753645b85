"""Pixels and maps as the viewer receives them. static/viewer/messages.js is the other end.

A message is one zlib stream: the length of a JSON header, the header, then planes of bytes.
The header's `kept` is the part of the uploaded image that the planes cover. A case can be cropped
between two requests, so each message says it for itself.
"""

import base64
import io
import json
import struct
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import cv2
import numpy as np
from PIL import Image

from covfuse.model.prediction import BACKBONE_TITLES, VISIBLE_EVIDENCE
from covfuse.reports import overlay
from covfuse.reports.panels import fitted_grey
from covfuse.review.storage.records import Region
from covfuse.scans.slice import Slice
from covfuse.scans.window import LUNG_WINDOW, MEDIASTINUM_WINDOW, default_window

MAX_PIXELS_SIDE = 2048
MAX_MAP_SIDE = 320
_UNCROPPED = Region()


def encode_pixels(scan: Slice, kept: Region = _UNCROPPED) -> bytes:
    """The slice's values and geometry, without its name."""
    shape = _fitted(scan.pixels.shape, MAX_PIXELS_SIDE)
    pixels = _resized(scan.pixels, shape)
    window = default_window(scan)
    row_mm, column_mm = scan.spacing_mm or (1, 1)
    header = {
        "rows": shape[0],
        "columns": shape[1],
        "type": pixels.dtype.name,
        "isHounsfield": scan.is_hounsfield,
        "aspect": float(shape[1] * column_mm / (shape[0] * row_mm)),
        "window": vars(window),
        "kept": kept.model_dump(),
    }
    # High bytes apart from the noisy low ones deflate far better.
    planes = [pixels] if pixels.dtype == np.uint8 else [pixels & 0xFF, pixels >> 8]
    return _message(header, (plane.astype(np.uint8) for plane in planes))


def map_shape(shape: tuple[int, int]) -> tuple[int, int]:
    """The size at which the maps of an image of this shape are sent."""
    return _fitted(shape, MAX_MAP_SIDE)


def encode_maps(maps: Mapping[str, np.ndarray], kept: Region = _UNCROPPED) -> bytes:
    """Maps in [0, 1]. A refused slice has none."""
    rows, columns = next((map_shape(heat.shape) for heat in maps.values()), (0, 0))
    planes = (overlay.quantise(_resized(heat, (rows, columns))) for heat in maps.values())
    header = {"rows": rows, "columns": columns, "backbones": list(maps), "kept": kept.model_dump()}
    return _message(header, planes)


def thumbnail_url(scan: Slice, side_px: int) -> str:
    """The picture itself as a URL, since one that led to the server would need the key in it."""
    buffer = io.BytesIO()
    Image.fromarray(fitted_grey(scan, side_px)).save(buffer, "JPEG", quality=80, optimize=True)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def display_settings() -> dict[str, Any]:
    """What the viewer shares with the reports, so that both draw the same picture."""
    return {
        "backbones": BACKBONE_TITLES,
        "colours": overlay.COLOUR_TABLE.ravel().tolist(),
        "opacity": overlay.DEFAULT_OPACITY,
        "legend": {
            "title": overlay.LEGEND_TITLE,
            "ticks": overlay.LEGEND_TICKS,
            "from": VISIBLE_EVIDENCE,
        },
        "presets": {"lung": vars(LUNG_WINDOW), "mediastinum": vars(MEDIASTINUM_WINDOW)},
    }


def _fitted(shape: tuple[int, ...], side: int) -> tuple[int, int]:
    scale = min(side / max(shape), 1)
    return max(round(shape[0] * scale), 1), max(round(shape[1] * scale), 1)


def _resized(image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return cv2.resize(image, shape[::-1], interpolation=cv2.INTER_AREA)


def _message(header: dict[str, Any], planes: Iterable[np.ndarray]) -> bytes:
    text = json.dumps(header).encode()
    body = b"".join([struct.pack("<I", len(text)), text, *(p.tobytes() for p in planes)])
    deflate = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return deflate.compress(body) + deflate.flush()
