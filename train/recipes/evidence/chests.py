"""Finds the whole scans among labelled slices."""

from collections import defaultdict
from collections.abc import Sequence

from train.data.sample import Sample

FEWEST_SLICES = 25


def whole_chests(samples: Sequence[Sample]) -> list[list[Sample]]:
    """The slices of each known patient who has many, in the order they were listed."""
    patients = defaultdict(list)
    for sample in samples:
        if sample.block is None:
            patients[sample.source, sample.patient].append(sample)
    return [slices for slices in patients.values() if len(slices) >= FEWEST_SLICES]
