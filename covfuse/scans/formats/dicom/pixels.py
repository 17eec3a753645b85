"""One DICOM frame's pixels, upright and in Hounsfield units where they are."""

from contextlib import nullcontext
from typing import BinaryIO, cast

import numpy as np
from pydicom import FileDataset, uid
from pydicom.pixels import apply_color_lut, apply_modality_lut, as_pixel_options, get_decoder

from covfuse.scans.entry import parsing
from covfuse.scans.formats.arrays import slice_from_array
from covfuse.scans.formats.dicom.file import Tags, open_dicom, pixel_element, transfer_syntax
from covfuse.scans.formats.dicom.plane import Plane
from covfuse.scans.formats.grey_levels import (
    AIR_HU,
    HOUNSFIELD,
    INTERCEPT_TWICE,
    has_intercept_twice,
    shows_a_body,
)
from covfuse.scans.frame import Frame
from covfuse.scans.slice import Slice

_FASTEST_PLUGINS = dict.fromkeys(uid.JPEGLSTransferSyntaxes, "pyjpegls") | dict.fromkeys(
    uid.JPEG2000TransferSyntaxes, "pylibjpeg"
)


def decode_dicom(frame: Frame) -> Slice:
    with parsing("DICOM file"):
        dataset = open_dicom(frame.path)
        tags = Tags(dataset, frame.number or 0)
        stored = Plane.of(tags).upright(_stored_values(dataset, frame))
        if tags.text("PhotometricInterpretation") == "PALETTE COLOR":
            stored = apply_color_lut(stored, dataset)
        if stored.ndim == 3:
            return slice_from_array(stored, frame.name)
        if dataset.get("ModalityLUTSequence"):  # it stands in place of slope and intercept
            return slice_from_array(
                apply_modality_lut(stored.astype(np.int32), dataset), frame.name
            )
        return _grey_slice(stored, tags, frame.name)


def _stored_values(dataset: FileDataset, frame: Frame) -> np.ndarray:
    """Decodes from the file, so that only this frame is ever in memory."""
    syntax = transfer_syntax(dataset)
    decoder = get_decoder(syntax)
    plugin = _FASTEST_PLUGINS.get(syntax, "")
    element = pixel_element(dataset)
    options = as_pixel_options(dataset, pixel_keyword="PixelData", pixel_vr=element.VR or "OW")
    with (
        nullcontext(cast(BinaryIO, dataset.buffer))
        if syntax.is_deflated
        else frame.path.open("rb") as file
    ):
        file.seek(element.value_tell)
        values, _ = decoder.as_array(
            file,
            index=frame.number or 0,
            decoding_plugin=plugin if plugin in decoder.available_plugins else "",
            **options,
        )
    return values


def _grey_slice(stored: np.ndarray, tags: Tags, name: str) -> Slice:
    slope = tags.number("RescaleSlope") or 1
    intercept = tags.number("RescaleIntercept") or 0
    if stored.itemsize == 1 and slope == 1:  # a windowed export that kept the scan's tags
        intercept = 0

    def rescaled(values: np.ndarray) -> np.ndarray:
        if (slope, intercept) == (1, 0):
            return values.copy()
        return values.astype(np.float32) * slope + intercept

    values = rescaled(stored)
    padding = _padding(stored, tags, intercept)
    levels = HOUNSFIELD if intercept < -500 and slope > 0 else None
    if tags.text("PhotometricInterpretation") == "MONOCHROME1":
        # The standard keeps Hounsfield units as they are, but some programs invert the values.
        levels = HOUNSFIELD if shows_a_body(values[~padding]) else None
        if not levels:
            white = -1 if stored.dtype.kind == "i" else 2**tags.dataset.BitsStored - 1
            values = rescaled(white - stored) if slope > 0 else values
    elif levels and stored.dtype.kind == "i" and has_intercept_twice(values[::4, ::4]):
        levels = INTERCEPT_TWICE  # Hounsfield units were saved under the scanner's own tags
    if padding.any() and not padding.all():
        values[padding] = AIR_HU + levels.offset if levels else values[~padding].min()
    return slice_from_array(values, name, levels)


def _padding(stored: np.ndarray, tags: Tags, intercept: float) -> np.ndarray:
    """The corners outside the scanned circle."""
    value = tags.integer("PixelPaddingValue")
    if value is None or value == intercept == 0:  # 0 would be water, whatever the header says
        return np.zeros(stored.shape, bool)
    limit = tags.integer("PixelPaddingRangeLimit")
    # These tags are often signed the wrong way: 63536 for -2000.
    ends = np.array([value, value if limit is None else limit]).astype(stored.dtype)
    return (stored >= ends.min()) & (stored <= ends.max())
