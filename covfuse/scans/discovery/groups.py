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


def skip_all(files: Sequence[Frame | Skipped], cause: str) -> Skipped:
    """One line for many files with one cause."""
    first, *others = dict.fromkeys(file.name for file in files)
    more = f" The same goes for {len(others):,} more." if others else ""
    return Skipped(first, cause + more)
