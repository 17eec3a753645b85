"""Checks whether a score could come from having seen the slices, or their patients, before."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from covfuse.model.bundle.schema import Figure
from train.data.lookalikes import SAME_IMAGE, SAME_PATIENT, fingerprints, nearest, read_thumbnails
from train.data.sample import Sample
from train.evaluation.cohorts import Cohort
from train.evaluation.figures.counting import share
from train.evaluation.outcomes import Outcome


@dataclass(frozen=True, eq=False)
class Reference:
    """The slices that a cohort is compared with."""

    samples: Sequence[Sample]
    thumbnails: np.ndarray
    patients: Sequence[str] | None = None
    """Given where they are the cohort's own: a slice is then never compared with its patient."""

    @classmethod
    def of_training(cls, samples: Sequence[Sample]) -> "Reference":
        labelled = [sample for sample in samples if sample.is_covid is not None]
        return cls(labelled, read_thumbnails(labelled))

    @classmethod
    def of_itself(cls, cohort: Cohort[Outcome]) -> "Reference":
        own = _readable(cohort)
        thumbnails = np.array([each.thumbnail for each in own])
        return cls([each.sample for each in own], thumbnails, [each.patient for each in own])


@dataclass(frozen=True)
class LeakCheck:
    figures: list[Figure]
    duplicates: list[tuple[Path, Path]]


def check_leaks(group: str, cohort: Cohort[Outcome], reference: Reference) -> LeakCheck:
    outcomes = _readable(cohort)
    is_alone = reference.patients is not None and len(set(reference.patients)) < 2
    if not outcomes or not reference.samples or is_alone:
        return LeakCheck([], [])
    thumbnails = np.array([each.thumbnail for each in outcomes])
    theirs = fingerprints(reference.thumbnails)
    own = fingerprints(thumbnails) if reference.patients is None else theirs
    twins = nearest(own, theirs, 0, reference.patients)
    likeness = dict(zip(outcomes, np.vecdot(own, theirs[twins]), strict=True))
    duplicates = [
        (each.sample.path, reference.samples[twin].path)
        for each, twin in zip(outcomes, twins, strict=True)
        if likeness[each] > SAME_IMAGE
    ]
    where = "in training" if reference.patients is None else "under another patient"
    measure = f"slices with a duplicate {where}"
    figures = share(group, measure, outcomes, lambda each: likeness[each] > SAME_IMAGE)
    if reference.patients is None:
        measure = f"slices with a close match {where}"
        figures += share(group, measure, outcomes, lambda each: likeness[each] > SAME_PATIENT)
    if len({each.sample.is_covid for each in outcomes}) == 2:
        own, theirs = _small(thumbnails), _small(reference.thumbnails)
        closest = nearest(own, theirs, (theirs**2).sum(axis=1) / 2, reference.patients)
        guess = {o: reference.samples[i].is_covid for o, i in zip(outcomes, closest, strict=True)}
        measure = f"accuracy of copying the nearest thumbnail's label {where}"
        figures += share(group, measure, outcomes, lambda each: guess[each] == each.sample.is_covid)
    return LeakCheck(figures, duplicates)


def _readable(cohort: Cohort[Outcome]) -> list[Outcome]:
    return [each for each in cohort.labelled if each.is_readable]


def _small(thumbnails: np.ndarray) -> np.ndarray:
    """16 x 16, which is too coarse to show disease."""
    return thumbnails.reshape(len(thumbnails), 16, 2, 16, 2).mean(axis=(2, 4)).reshape(-1, 256)
