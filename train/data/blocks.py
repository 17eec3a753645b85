"""Stands blocks of neighbouring files in for patients, where no IDs are known."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from covfuse.scans.discovery.listing import natural_order
from train.data.sample import Sample

FOLDS = 5
BLOCK_FILES = 125
PATIENT_FILES = 20
"""About how many slices a patient has in the Soares set."""


def with_blocks(samples: list[Sample]) -> list[Sample]:
    """Give every sample that has no patient the block of its class that it lies in."""
    placed = {}
    for is_covid, name in ((True, "COVID"), (False, "non-COVID"), (None, "no lung")):
        unknown = [s for s in samples if not s.patient and s.is_covid is is_covid]
        unknown.sort(key=_file_order)
        for sample, block in zip(unknown, _blocks([s.path for s in unknown]), strict=True):
            placed[sample] = replace(sample, patient=f"{name} block {block}", block=block)
    return [placed.get(sample, sample) for sample in samples]


def _blocks(paths: list[Path]) -> list[int]:
    """By file number where the numbers count through a large class, else by rank."""
    count = len(paths)
    numbers = [int(found[-1]) for path in paths if (found := re.findall(r"\d+", path.stem))]
    if count >= FOLDS * BLOCK_FILES and len(set(numbers)) == count and max(numbers) < 1.1 * count:
        return [number // BLOCK_FILES for number in numbers]
    if count == 1:
        return [FOLDS - 1]  # A training fold.
    blocks = FOLDS * math.ceil(count / (FOLDS * BLOCK_FILES))
    return [rank * blocks // count for rank in range(count)]


def likely_patients(samples: Sequence[Sample]) -> list[str]:
    """Each sample's patient across sources; without an ID, its run of neighbouring files.

    A block holds several patients, and a test fold too few blocks to resample.
    """
    classes = defaultdict(list)
    for sample in samples:
        if sample.block is not None:
            classes[sample.source, sample.is_covid].append(sample)
    runs = {}
    for (_, is_covid), members in classes.items():
        length = min(PATIENT_FILES, math.ceil(len(members) / 10))
        for rank, sample in enumerate(sorted(members, key=_file_order)):
            runs[sample] = f"{is_covid} run {rank // length}"
    return [f"{sample.source}/{runs.get(sample, sample.patient)}" for sample in samples]


def _file_order(sample: Sample) -> list[tuple[int, str]]:
    return natural_order(sample.path.as_posix())
