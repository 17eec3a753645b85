"""The way in for a single slice."""

import os
from pathlib import Path

import numpy as np
from PIL import Image

from covfuse.errors import InputError
from covfuse.scans.discovery.listing import entry_for, is_folder
from covfuse.scans.entry import Unreadable, parsing
from covfuse.scans.formats.arrays import slice_from_array
from covfuse.scans.formats.kinds import identify, read_head
from covfuse.scans.formats.pictures import has_pages, open_picture, picture_values
from covfuse.scans.slice import Slice
from covfuse.scans.upload import read_upload

SliceSource = str | os.PathLike[str] | Image.Image | np.ndarray | Slice

_EVERYDAY_PICTURES = (b"\x89PNG", b"\xff\xd8")
"""Decoded in this process, which is several times quicker than starting a worker."""


def read_slice(source: SliceSource) -> Slice:
    """Read one slice from a path, a PIL image or an array. Raises InputError if there is none."""
    if isinstance(source, Slice):
        return source
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source))
    if not isinstance(source, Image.Image) and not hasattr(source, "__array__"):
        raise InputError(
            f"A slice is a path, a PIL image or an array, not {type(source).__name__}."
        )
    name = "The image" if isinstance(source, Image.Image) else "The array"
    try:
        if not isinstance(source, Image.Image):
            return slice_from_array(np.asarray(source), name)
        with parsing("image"):
            return slice_from_array(picture_values(source), name)
    except Unreadable as error:
        raise InputError(error.skipped(name).reason) from None


def _read_file(path: Path) -> Slice:
    entry = entry_for(path)
    name = entry.name
    try:
        head = b"" if is_folder(entry) else read_head(path)
        if head.startswith(_EVERYDAY_PICTURES) and identify(name, head) == "picture":
            with open_picture(path) as image:
                if not has_pages(image):
                    return slice_from_array(picture_values(image), name)
    except Unreadable as error:
        raise InputError(error.skipped(name).reason) from None
    with read_upload(path) as upload:
        count = sum(map(len, upload.series))
        if count > 1 and not upload.series[0].frames[0].ruled_out:
            raise InputError(
                f"{name} holds {count:,} slices, not one. "
                "Give a single slice, or score the whole series with predict_series."
            )
        return upload.series[0].read(0)
