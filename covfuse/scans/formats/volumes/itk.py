"""NRRD and MetaImage, as 3D Slicer and the LUNA set have them."""

import math
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import SimpleITK

from covfuse.scans.entry import Entry, damaged, parsing
from covfuse.scans.formats.volumes.text_header import TITLES, Format, read_text_header
from covfuse.scans.formats.volumes.volume import Volume, check_layout, split_volume
from covfuse.scans.frame import Frame, GeometryDoubt
from covfuse.scans.limits import Allowance
from covfuse.scans.scratch import CHUNK_BYTES, save_chunks

MAX_BYTES = 2**30
"""SimpleITK reads a volume whole, and it must fit in a worker."""

_SUFFIXES = {"nrrd": ".nrrd", "metaimage": ".mha"}
_LPS_TO_RAS = np.diag([-1.0, -1, 1, 1])


def split_itk(
    entry: Entry, format: Format, data: Path, folder: Path, allowance: Allowance
) -> list[Frame]:
    """`data` is the file with the voxels, which may be the entry's own."""
    header = read_text_header(entry, format)

    def chunks() -> Iterator[bytes]:
        yield header.attached
        with data.open("rb") as file:
            file.seek(header.data_start)
            stored = iter(partial(file.read, CHUNK_BYTES), b"")
            yield from _inflated(stored) if header.is_deflated else stored

    whole = folder / f"whole{_SUFFIXES[format]}"
    with parsing(TITLES[format]):
        Allowance().spend(size=data.stat().st_size)
        try:
            save_chunks(whole, chunks())
            image = _read(whole)
        finally:
            whole.unlink(missing_ok=True)
        if image.GetDimension() < 2:
            raise damaged(TITLES[format])
        doubt = None if header.states_directions else GeometryDoubt.UNSTATED
        volume = Volume(_voxels(image), _affine(image), doubt)
        return split_volume(volume, entry.name, folder, allowance)


def _inflated(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """From zlib or gzip. SimpleITK would pass over a wrong checksum."""
    inflater, size = zlib.decompressobj(zlib.MAX_WBITS | 32), 0
    while not inflater.eof:
        packed = inflater.unconsumed_tail or next(chunks, b"")
        chunk = inflater.decompress(packed, CHUNK_BYTES)
        if not packed and not chunk:
            raise EOFError
        if (size := size + len(chunk)) > MAX_BYTES:
            raise MemoryError
        yield chunk


def _read(path: Path) -> SimpleITK.Image:
    reader = SimpleITK.ImageFileReader()
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    shape = (*(*reader.GetSize(), 1)[:3], *reader.GetSize()[3:], reader.GetNumberOfComponents())
    one_voxel = SimpleITK.Image([1, 1], reader.GetPixelID())
    check_layout(shape, SimpleITK.GetArrayViewFromImage(one_voxel).dtype)
    if math.prod(shape) * one_voxel.GetSizeOfPixelComponent() > MAX_BYTES:
        raise MemoryError
    return reader.Execute()


def _voxels(image: SimpleITK.Image) -> np.ndarray:
    """A view that lasts as long as the image. NumPy's axes are ITK's in reverse."""
    sizes = (*image.GetSize(), 1, 1)[:4]
    values = SimpleITK.GetArrayViewFromImage(image).reshape(*sizes[::-1], -1)
    return values.transpose(3, 2, 1, 0, 4)


def _affine(image: SimpleITK.Image) -> np.ndarray:
    axes, space = image.GetDimension(), min(image.GetDimension(), 3)
    steps = np.reshape(image.GetDirection(), (axes, axes)) * image.GetSpacing()
    affine = np.eye(4)
    affine[:space, :space], affine[:space, 3] = steps[:space, :space], image.GetOrigin()[:space]
    return _LPS_TO_RAS @ affine
