"""Sorts frames into groups, and skips a group at a time."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from covfuse.scans.entry import Skipped
from covfuse.scans.frame import Frame

Item = TypeVar("Item")


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """Items with equal keys, in the order that they first appear."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def skip_all(frames: Sequence[Frame], cause: str, advice: str = "") -> Skipped:
    """One line for many files with one cause."""
    files = dict.fromkeys(frame.name for frame in frames)
    return Skipped(frames[0].name, cause, advice=advice, file_count=len(files))
