"""The way in for anything a user brings: files, folders and archives become series."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import get_args

import numpy as np

from covfuse.errors import InputError
from covfuse.scans import workers
from covfuse.scans.discovery.companions import without_companions
from covfuse.scans.discovery.dicom_series import dicom_series
from covfuse.scans.discovery.groups import grouped, skip_all
from covfuse.scans.discovery.inventory import Inventory, take_inventory
from covfuse.scans.discovery.listing import entries_for, natural_order, walk, with_voxels
from covfuse.scans.discovery.picture_series import Pictures, picture_series
from covfuse.scans.discovery.volume_series import volume_series
from covfuse.scans.entry import Entry, Skipped, Unreadable
from covfuse.scans.formats.decode import check_decodes, decode
from covfuse.scans.frame import SEND_AXIAL
from covfuse.scans.limits import check_slice_count
from covfuse.scans.scratch import Scratch
from covfuse.scans.series import Series

UploadSource = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | np.ndarray

MAX_LISTED = 8
ARRAY_NAME = "The volume"


class NothingToScore(InputError):
    def __init__(self, message: str, skipped: tuple[Skipped, ...] = ()) -> None:
        super().__init__(message)
        self.skipped = skipped


@dataclass(frozen=True, eq=False)
class Upload:
    series: tuple[Series, ...]
    """At least one. Within a study, the likeliest chest series comes first."""
    skipped: tuple[Skipped, ...] = ()
    """Failures first."""
    scratch: Scratch = field(default_factory=Scratch, repr=False)

    def close(self) -> None:
        """Delete what was unpacked. This also happens once no series is in use."""
        self.scratch.close()

    def __enter__(self) -> "Upload":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def read_upload(
    source: UploadSource, *, spacing_mm: Sequence[float] | None = None, pictures: Pictures = "auto"
) -> Upload:
    """Find the series in files, folders and archives. DICOM series are not decoded yet.

    An array is (slices, rows, columns) from the head down, with `spacing_mm` in the same order.
    """
    if isinstance(source, np.ndarray) and source.dtype.kind not in "OU":
        return _gather(partial(_array_inventory, source, spacing_mm), pictures, Scratch())
    if spacing_mm is not None:
        raise InputError("spacing_mm is for an array. A file states its own spacing.")
    given = (
        list(source) if isinstance(source, Iterable) and not isinstance(source, str) else [source]
    )
    if not all(isinstance(path, str | os.PathLike) and path != "" for path in given):
        raise InputError("A series is read from a file, a folder, a list of them or a 3-D array.")
    return read_entries(walk(with_voxels(entries_for(given))), pictures=pictures)


def read_entries(
    entries: Iterable[Entry], *, pictures: Pictures = "auto", scratch: Scratch | None = None
) -> Upload:
    return _gather(partial(take_inventory, entries), pictures, scratch or Scratch())


def _gather(find: Callable[[Scratch], Inventory], pictures: Pictures, scratch: Scratch) -> Upload:
    if pictures not in get_args(Pictures):
        raise InputError(f"pictures is one of {', '.join(get_args(Pictures))}, not {pictures!r}.")
    try:
        series, skipped = _all_series(find(scratch), pictures)
        series = [replace(each, scratch=scratch, notes=_notes(each)) for each in series]
        series = _decodable(_scorable(series, skipped), skipped)
        if not series:
            raise _nothing_to_score(_summarised(skipped))
    except BaseException:
        scratch.close()
        raise
    # Someone whose study was read need not be told what to send.
    skipped = [item if item.is_failure else replace(item, advice="") for item in skipped]
    return Upload(tuple(_named_apart(series)), _summarised(skipped), scratch)


def _array_inventory(
    values: np.ndarray, spacing_mm: Sequence[float] | None, scratch: Scratch
) -> Inventory:
    from covfuse.scans.formats.volumes.volume import split_array  # nibabel is slow to import

    try:
        frames = split_array(values, spacing_mm, ARRAY_NAME, scratch.new_folder())
    except Unreadable as error:
        return Inventory(skipped=[error.skipped(ARRAY_NAME)])
    return Inventory(volumes=[frames])


def _all_series(found: Inventory, choice: Pictures) -> tuple[list[Series], list[Skipped]]:
    scans = dicom_series(found.dicom, found.skipped)
    pictures, skipped = without_companions(found.pictures, found.skipped, scans)
    scans += [series for frames in found.volumes for series in volume_series(frames)]
    loose = picture_series(pictures, found.paged, choice)
    return scans + sorted(loose, key=lambda series: natural_order(series.frames[0].name)), skipped


def _notes(series: Series) -> tuple[str, ...]:
    doubt = series.geometry_doubt
    return (doubt.value, *series.notes) if doubt else series.notes


def _scorable(found: list[Series], skipped: list[Skipped]) -> list[Series]:
    """A scout is skipped inside a study. Sent alone, it is shown and refused."""
    is_alone = len(found) == 1 and not any(item.is_failure for item in skipped)
    kept = []
    for series in found:
        if (cause := series.frames[0].ruled_out) and not is_alone:
            skipped.append(skip_all(series.frames, cause, SEND_AXIAL))
            continue
        try:
            check_slice_count(len(series))
            kept.append(series)
        except Unreadable as error:
            skipped.append(error.skipped(series.name))
    return kept


def _decodable(found: list[Series], skipped: list[Skipped]) -> list[Series]:
    """A lone slice that can't be decoded is a bad file, not a series with a hole in it."""

    def checked(series: Series) -> Series | Skipped:
        try:
            if len(series) > 1:
                return series
            task = decode if len(found) == 1 else check_decodes
            return replace(series, decoded=workers.call(task, series.frames[0]))
        except Unreadable as error:
            return error.skipped(series.name)

    results = list(workers.map_ahead(checked, found))
    skipped += [result for result in results if isinstance(result, Skipped)]
    return [result for result in results if isinstance(result, Series)]


def _named_apart(found: list[Series]) -> Iterator[Series]:
    counts, seen = Counter(series.name for series in found), Counter[str]()
    for series in found:
        seen[series.name] += 1
        suffix = f" ({seen[series.name]} of {counts[series.name]})" * (counts[series.name] > 1)
        yield replace(series, name=series.name + suffix)


def _summarised(skipped: list[Skipped]) -> tuple[Skipped, ...]:
    """Every failure by name, but a viewer's hundreds of files in a line or two."""
    lines = [item for item in skipped if item.is_failure]
    harmless = (item for item in skipped if not item.is_failure)
    for alike in grouped(harmless, lambda item: item.cause):
        together = replace(alike[0], file_count=sum(item.file_count for item in alike))
        lines += alike if len(alike) <= MAX_LISTED else [together]
    return tuple(lines)


def _nothing_to_score(skipped: tuple[Skipped, ...]) -> NothingToScore:
    reasons = [item.reason for item in skipped[:MAX_LISTED]]
    if len(skipped) > MAX_LISTED:
        reasons.append(f"{len(skipped) - MAX_LISTED:,} more were skipped.")
    if len(skipped) != 1:
        reasons.insert(0, "No axial CT slice was found." if skipped else "No files were found.")
    return NothingToScore(" ".join(reasons), skipped)
