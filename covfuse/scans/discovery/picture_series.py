"""Decides which pictures are one scan. A folder of numbered pictures may be many patients."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from covfuse.scans import workers
from covfuse.scans.discovery.groups import grouped
from covfuse.scans.discovery.likeness import Likeness, thumbnail
from covfuse.scans.discovery.listing import natural_order
from covfuse.scans.entry import Unreadable
from covfuse.scans.formats.arrays import slice_from_array
from covfuse.scans.formats.decode import stored_values
from covfuse.scans.formats.grey_levels import guess_levels
from covfuse.scans.frame import Frame
from covfuse.scans.series import Series

Pictures = Literal["auto", "series", "separate"]
"""Whether loose pictures are one scan: as they look, always, or never."""

MIN_STACK = 3
ALIKE = 0.04
"""Neighbours in one scan differ by less than this. Two patients rarely do."""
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
    """None if the picture is blank or can't be decoded."""


def picture_series(
    pictures: Sequence[Frame], paged: Sequence[list[Frame]], choice: Pictures
) -> list[Series]:
    """A series for each stack, and one for each picture that is in none."""
    if choice == "separate":
        return [stacked([frame]) for frames in (pictures, *paged) for frame in frames]
    if choice == "series":
        folders = grouped(pictures, lambda frame: (posixpath.dirname(frame.name), frame.shape))
        return [as_one_scan(frames) for frames in (*folders, *paged)]
    runs = [run for stack in (*_numbered(pictures), *paged) for run in _continuous_runs(stack)]
    return [replace(stacked(run), is_stacked_by_guess=len(run) > 1) for run in runs]


def as_one_scan(pictures: Sequence[Frame]) -> Series:
    """Pictures of one size in the order of their names, whatever they look like."""
    in_order = sorted(pictures, key=lambda frame: (natural_order(frame.name), frame.number or 0))
    if len(runs := list(_numbered(in_order))) == 1:  # their numbers then show any gap
        in_order = runs[0]
    previews = workers.map_ahead(_preview_in_worker, in_order)
    return stacked(_shared_levels([preview.frame for preview in previews]))


def stacked(run: list[Frame]) -> Series:
    return Series(_name(run), tuple(run), (STACKED,) if len(run) > 1 else ())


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
    likeness = Likeness.of([preview.thumbnail for preview in previews])
    seen = len(likeness.steps) + 1
    if seen < MIN_STACK:
        return alone
    usual = float(np.median(likeness.steps))
    # Far-apart slices of one scan differ too, but less than any two picked at random.
    if usual > ALIKE and (seen < 6 or usual > 0.5 * likeness.at_random):
        return alone
    breaks = likeness.arrivals[likeness.steps > max(BREAK, 5 * usual)]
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
    pixels = slice_from_array(values, frame.name).pixels
    if values.ndim == 2 and (levels := guess_levels(values)).is_hounsfield:
        frame = replace(frame, levels=levels)
    return _Preview(frame, thumbnail(pixels))
