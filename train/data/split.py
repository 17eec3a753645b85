"""Divides samples into training, validation and test parts that share no patient."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from covfuse.errors import InputError
from train.data.blocks import FOLDS
from train.data.lookalikes import (
    SAME_IMAGE,
    SAME_PATIENT,
    closest_match,
    fingerprints,
    read_thumbnails,
)
from train.data.sample import Sample

TEST, VALIDATION, TRAIN, DROPPED = range(4)
_DRAWS = 100


@dataclass(frozen=True)
class Split:
    train: list[Sample]
    validation: list[Sample]
    test: list[Sample]
    dropped: list[Sample]
    """Used nowhere, because they closely match a slice that is held back."""


def split_samples(
    samples: Sequence[Sample], test_fold: int = 0, held_out: Collection[str] = ()
) -> Split:
    """Split each source about 60/20/20, whatever the order of the samples.

    The fold after `test_fold` is for validation. The patients in `held_out` join the test part.
    """
    wanted = {patient.casefold() for patient in held_out}
    if missing := wanted - {sample.patient for sample in samples}:
        raise InputError(f"No patient is called {', '.join(sorted(missing))}. Check --hold-out.")
    fold_of = {}
    for source in {sample.source for sample in samples}:
        known = [s for s in samples if s.source == source and s.block is None]
        fold_of[source] = _fold_patients(known)
    folds = [fold_of[s.source].get(s.patient) if s.block is None else s.block for s in samples]
    parts = np.array(
        [TRAIN if fold is None else min((fold - test_fold) % FOLDS, TRAIN) for fold in folds]
    )
    parts[[sample.patient in wanted for sample in samples]] = TEST
    _drop_lookalikes(samples, parts)
    return Split(
        *(
            [samples[index] for index in np.flatnonzero(parts == part).tolist()]
            for part in (TRAIN, VALIDATION, TEST, DROPPED)
        )
    )


def _fold_patients(samples: list[Sample]) -> dict[str, int]:
    """Of some fixed draws, the one whose first two folds come closest to a fifth of each class."""
    counts = {sample.patient: np.zeros(2) for sample in samples}
    for sample in samples:
        if sample.is_covid is not None:
            counts[sample.patient][int(sample.is_covid)] += 1
    totals = sum(counts.values(), np.zeros(2))
    strata = [
        sorted(patient for patient, (_, covid) in counts.items() if covid),
        sorted(patient for patient, (clear, covid) in counts.items() if clear and not covid),
    ]

    def imbalance(folds: list[list[str]]) -> float:
        sums = np.array([sum((counts[p] for p in part), np.zeros(2)) for part in folds[:2]])
        shares = sums[:, totals > 0] / totals[totals > 0]
        return float(np.abs(shares - 1 / FOLDS).sum() + (shares == 0).sum())

    folds = min((_draw(strata, seed) for seed in range(_DRAWS)), key=imbalance)
    return {patient: fold for fold, patients in enumerate(folds) for patient in patients}


def _draw(strata: list[list[str]], seed: int) -> list[list[str]]:
    """Each fold's patients: a fifth of each stratum. Those left over are always trained on."""
    folds: list[list[str]] = [[] for _ in range(FOLDS)]
    for patients in strata:
        # A hash shuffles alike under every version of every library.
        order = sorted(patients, key=lambda p: hashlib.sha256(f"{seed} {p}".encode()).digest())
        share = max(1, len(order) // FOLDS)
        for index, fold in enumerate(folds):
            fold += order[1 + index * share : 1 + (index + 1) * share]
    return folds


def _drop_lookalikes(samples: Sequence[Sample], parts: np.ndarray) -> None:
    prints = fingerprints(read_thumbnails(samples))
    # Where IDs tell patients apart, only a copy of the image is a leak.
    limits = np.array([SAME_IMAGE if s.block is None else SAME_PATIENT for s in samples])
    for held in (TEST, VALIDATION):
        matches = closest_match(prints, prints[parts == held]) > limits
        parts[matches & (parts > held)] = DROPPED
