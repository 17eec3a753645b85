"""A frame becomes a slice. This runs in the workers."""

from dataclasses import replace

import numpy as np

from covfuse.scans.entry import parsing
from covfuse.scans.formats.arrays import slice_from_array
from covfuse.scans.formats.pictures import open_picture, picture_values
from covfuse.scans.frame import SEND_AXIAL, Frame
from covfuse.scans.slice import Slice

THE_FILE = "The file"
"""Stands for its name in `Slice.ruled_out`."""


def decode(frame: Frame) -> Slice:
    if frame.format == "dicom":
        from covfuse.scans.formats.dicom.pixels import decode_dicom  # pydicom is slow to import

        scan = decode_dicom(frame)
    else:
        with parsing("file"):
            scan = slice_from_array(stored_values(frame), frame.name, frame.levels)
    return replace(
        scan,
        spacing_mm=frame.spacing_mm,
        position_mm=frame.position_mm,
        ruled_out=frame.ruled_out and f"{THE_FILE} {frame.ruled_out} {SEND_AXIAL}",
    )


def stored_values(frame: Frame) -> np.ndarray:
    """The numbers of a picture, or of a slice that was split from a volume or from pages."""
    if frame.format == "picture" and frame.number is None:
        with open_picture(frame.path) as image:
            return picture_values(image)
    with parsing("file"):
        return np.load(frame.path)


def check_decodes(frame: Frame) -> None:
    decode(frame)
