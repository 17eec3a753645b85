"""Reads lung and lesion masks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np

from covfuse.errors import InputError
from covfuse.model.preprocess.geometry import resize
from covfuse.scans.discovery.listing import natural_order
from covfuse.scans.read import read_slice
from covfuse.scans.series import Series
from covfuse.scans.slice import Slice
from covfuse.scans.upload import read_upload
from train.data.listing import slice_files
from train.data.study import Study

MaskKind = Literal["lung_mask", "lesion_mask"]
MASK_KINDS: tuple[MaskKind, ...] = ("lung_mask", "lesion_mask")


def read_mask(path: Path | Slice, shape: tuple[int, ...]) -> np.ndarray:
    """At `shape`, the share of each pixel that lies inside."""
    return resize((read_slice(path).pixels > 0).astype(np.float32), (shape[0], shape[1]))


def study_masks(study: Study, series: Series, kind: MaskKind) -> Iterator[tuple[int, np.ndarray]]:
    """The index of each slice of `series` that has such a mask, and the mask as bool."""
    for index, source in _mask_sources(study, series, kind):
        yield index, read_mask(source, series.frames[index].shape) > 0.5


def _mask_sources(
    study: Study, series: Series, kind: MaskKind
) -> Iterator[tuple[int, Path | Slice]]:
    path: Path | None = getattr(study, kind)
    if path is None:
        by_file = {sample.path: getattr(sample, kind) for sample in study.slices}
        masks = (by_file.get(frame.path) for frame in series.frames)
        yield from ((index, mask) for index, mask in enumerate(masks) if mask)
    elif path.is_dir():
        files = slice_files(path)
        _check_count(path, len(files), series)
        by_name = sorted(range(len(series)), key=lambda i: natural_order(series.frames[i].name))
        yield from zip(by_name, files, strict=True)
    else:
        with read_upload(path) as upload:
            _check_count(path, len(upload.series[0]), series)
            yield from enumerate(upload.series[0].slices())


def _check_count(mask: Path, count: int, series: Series) -> None:
    if count != len(series):
        raise InputError(f"{mask.name} has {count} slices, and its scan has {len(series)}.")
