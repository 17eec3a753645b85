"""Decides which pictures are one scan. A folder of numbered pictures may be many patients."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np

from covfuse.scans import workers
from covfuse.scans.discovery.groups import grouped
from covfuse.scans.entry import Unreadable
from covfuse.scans.formats.arrays import slice_from_array
from covfuse.scans.formats.decode import stored_values
from covfuse.scans.formats.grey_levels import guess_levels
from covfuse.scans.frame import Frame
from covfuse.scans.series import Series

MIN_STACK = 3
THUMBNAIL_PX = 32
ALIKE = 0.04
"""1 - correlation of thumbnails. Neighbours in one scan stay below it, two patients rarely do."""
BREAK = 0.07
"""A step past this, and five times the usual one, is where another scan begins."""

STACKED = (
    "These pictures are taken as one scan, in the order of their numbers. "
    "They don't say which end is the head, or how far apart the slices are."
)
_NUMBER = re.compile(r"([0-9]{1,18})")


@dataclass(frozen=True)
class _Preview:
    frame: Frame
    thumbnail: np.ndarray | None
    """Zero mean and unit length. None if the picture is blank or can't be decoded."""


def picture_series(pictures: Sequence[Frame], paged: Sequence[list[Frame]]) -> list[Series]:
    """A series for each stack, and one for each picture that is in none."""
    runs = [run for stack in (*_numbered(pictures), *paged) for run in _continuous_runs(stack)]
    return [Series(_name(run), tuple(run), (STACKED,) if len(run) > 1 else ()) for run in runs]


def _name(run: list[Frame]) -> str:
    first, last = run[0], run[-1]
    if first.number is None or last.number is None:
        return first.name + f" to {posixpath.basename(last.name)}" * (len(run) > 1)
    if len(run) == 1:
        return f"{first.name}, page {first.number + 1}"
    return f"{first.name}, pages {first.number + 1} to {last.number + 1}"


def _numbered(pictures: Sequence[Frame]) -> Iterator[list[Frame]]:
    """Pictures of one size in one folder, whose names differ in one number only."""
    for alike in grouped(pictures, lambda f: (posixpath.dirname(f.name), *_name_parts(f)[::2])):
        columns = list(zip(*map(_name_parts, alike), strict=True))
        # The counter is the number with the most values; the others may name the patient.
        at = max(range(len(columns)), key=lambda index: (len(set(columns[index])), index))
        if len(set(columns[at])) == 1:
            yield from ([frame] for frame in alike)
            continue
        groups = defaultdict(list)
        for frame in alike:
            parts = _name_parts(frame)
            order = int(parts.pop(at))
            groups[tuple(parts)].append(replace(frame, order=order))
        for group in groups.values():
            group.sort(key=lambda frame: frame.order or 0)
            ((shape, count),) = Counter(frame.shape for frame in group).most_common(1)
            is_stack = count >= 0.8 * len(group) and len({f.order for f in group}) == len(group)
            if is_stack:
                yield [frame for frame in group if frame.shape == shape]
            yield from ([frame] for frame in group if not is_stack or frame.shape != shape)


def _name_parts(frame: Frame) -> list[str]:
    """Text and numbers by turns."""
    return _NUMBER.split(posixpath.splitext(posixpath.basename(frame.name))[0].casefold())


def _continuous_runs(stack: list[Frame]) -> list[list[Frame]]:
    """The stack, cut wherever the anatomy jumps."""
    alone = [[frame] for frame in stack]
    if len(stack) < MIN_STACK:
        return alone
    previews = list(workers.map_ahead(_preview_in_worker, stack))
    seen = {i: p.thumbnail for i, p in enumerate(previews) if p.thumbnail is not None}
    if len(seen) < MIN_STACK:
        return alone
    thumbnails = np.array(list(seen.values()))
    steps = 1 - np.sum(thumbnails[1:] * thumbnails[:-1], axis=1)
    usual = float(np.median(steps))
    # Far-apart slices of one scan differ too, but less than any two picked at random.
    at_random = 1 - float(np.sum(thumbnails.mean(axis=0) ** 2))
    if usual > ALIKE and (len(seen) < 6 or usual > 0.5 * at_random):
        return alone
    breaks = np.array(list(seen))[1:][steps > max(BREAK, 5 * usual)]
    runs = []
    for start, stop in pairwise([0, *breaks, len(stack)]):
        run = [preview.frame for preview in previews[start:stop]]
        runs += [_shared_levels(run)] if len(run) >= MIN_STACK else alone[start:stop]
    return runs


def _shared_levels(run: list[Frame]) -> list[Frame]:
    """If most slices are plainly in Hounsfield units, so are those that show too little to tell."""
    ((levels, count),) = Counter(frame.levels for frame in run).most_common(1)
    return [replace(frame, levels=levels if count > len(run) / 2 else None) for frame in run]


def _preview_in_worker(frame: Frame) -> _Preview:
    try:
        return workers.call(_preview, frame)
    except Unreadable:
        return _Preview(frame, None)


def _preview(frame: Frame) -> _Preview:
    values = stored_values(frame)
    size = THUMBNAIL_PX, THUMBNAIL_PX
    pixels = slice_from_array(values, frame.name).pixels
    if values.ndim == 2 and (levels := guess_levels(values)).is_hounsfield:
        frame = replace(frame, levels=levels)
    grey = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).ravel().astype(np.float32)
    grey -= grey.mean()
    length = np.linalg.norm(grey)
    return _Preview(frame, grey / length if length else None)
