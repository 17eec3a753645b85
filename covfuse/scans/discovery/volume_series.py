"""A volume is one scan, unless it is a pile of different patients, as in some data sets."""

from itertools import pairwise

import numpy as np

from covfuse.scans import workers
from covfuse.scans.discovery.likeness import THUMBNAIL_PX, Likeness, thumbnail
from covfuse.scans.entry import Unreadable
from covfuse.scans.formats.decode import stored_values
from covfuse.scans.frame import Frame
from covfuse.scans.series import Series

FEWEST_TO_TELL = 10
WIDEST_TO_TELL_MM = 15
"""Slices of one chest that lie further apart can look like different people."""
STRANGERS, STRANGERS_SHARE = 0.07, 0.6
"""Neighbours in a pile differ by more than this, and by this share of what any two slices do."""
JUMP, JUMP_STEPS = 0.2, 15
"""A step past this, and this many times the usual one, is where another scan begins."""
PILE = (
    "This volume's slices don't all follow on from each other, as if of different people. "
    "Its parts are scored apart, and there is no verdict on the whole."
)


def volume_series(frames: list[Frame]) -> list[Series]:
    name, breaks = frames[0].name, _breaks(frames)
    if not breaks:
        return [Series(name, tuple(frames))]
    parts = []
    for start, stop in pairwise([0, *breaks, len(frames)]):
        which = f"slices {start + 1} to {stop}" if stop - start > 1 else f"slice {stop}"
        parts.append(Series(f"{name}, {which}", tuple(frames[start:stop]), (PILE,)))
    return parts


def _breaks(frames: list[Frame]) -> list[int]:
    """The slices at which another scan begins."""
    if len(frames) < FEWEST_TO_TELL or frames[0].ruled_out:
        return []
    if (frames[0].position_mm or 0) - (frames[1].position_mm or 0) > WIDEST_TO_TELL_MM:
        return []
    try:
        likeness = workers.call(_likeness, frames)
    except Unreadable:  # each slice's fault is reported when it is decoded
        return []
    if len(likeness.steps) < FEWEST_TO_TELL - 1:
        return []
    usual = float(np.median(likeness.steps))
    if usual > max(STRANGERS, STRANGERS_SHARE * likeness.at_random):
        return list(range(1, len(frames)))
    is_jump = likeness.steps > max(JUMP, JUMP_STEPS * usual)
    # One spoilt slice, or the noise in slices of air, makes several jumps in a row.
    beside = np.pad(is_jump, 1, constant_values=True)
    return likeness.arrivals[is_jump & ~beside[:-2] & ~beside[2:]].tolist()


def _likeness(frames: list[Frame]) -> Likeness:
    levels = frames[0].levels
    assert levels
    step = max(min(frames[0].shape) // (4 * THUMBNAIL_PX), 1)
    coarse = (levels.apply(stored_values(frame)[::step, ::step]) for frame in frames)
    return Likeness.of([thumbnail(pixels) for pixels in coarse])
