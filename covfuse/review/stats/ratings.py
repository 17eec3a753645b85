"""A study's reads as arrays of readers by cases, with NaN where there is none."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from covfuse.errors import InputError
from covfuse.review.stats.study import MODEL_CALLS, NOT_EVIDENCE, PHASES, Phase, Study
from covfuse.scans.discovery.listing import natural_order


@dataclass(frozen=True, eq=False)
class PhaseRatings:
    answered: np.ndarray
    """CO-RADS as given, 0 included."""
    corads: np.ndarray
    """1 to 5. An uninterpretable read is NaN here and in the next two."""
    call: np.ndarray
    """1 for positive, 0 for negative."""
    suspicion: np.ndarray
    """What ROC curves rank by."""
    seconds: np.ndarray


@dataclass(frozen=True, eq=False)
class Ratings:
    readers: list[str]
    cases: list[str]
    phases: dict[Phase, PhaseRatings]
    truth: np.ndarray
    """By case: 1 for COVID, 0 for not. So is `model_call`, where the model decided."""
    model_call: np.ndarray
    model_p_covid: np.ndarray
    suspicion_from: Literal["score", "corads"]


def tabulate(study: Study) -> Ratings:
    if "teaching" in study.phases:
        raise InputError(NOT_EVIDENCE)
    if study.positive_from not in range(2, 6):
        raise InputError(f"Positive can start at CO-RADS 2, 3, 4 or 5, not {study.positive_from}.")
    readers = _in_order(read.reader for read in study.reads)
    cases = _in_order([*(read.case for read in study.reads), *study.truth, *study.model])
    rows, columns = ({name: n for n, name in enumerate(names)} for names in (readers, cases))
    grids = {phase: np.full((len(readers), len(cases), 3), np.nan) for phase in PHASES}
    for read in study.reads:
        cell = grids[read.phase][rows[read.reader], columns[read.case]]
        if not np.isnan(cell[0]):
            raise InputError(f"{read.reader} has two {read.phase} reads of {read.case}.")
        cell[:] = np.array([read.corads, read.score, read.seconds], float)

    # Scores and categories are different scales, so one curve can't mix them.
    interpretable = [read for read in study.reads if read.corads]
    has_scores = bool(interpretable) and all(read.score is not None for read in interpretable)
    phases = {}
    for phase, grid in grids.items():
        answered, score, seconds = np.moveaxis(grid, 2, 0)
        corads = only(answered > 0, answered)
        call = only(answered > 0, corads >= study.positive_from)
        suspicion = only(answered > 0, score) if has_scores else corads
        phases[phase] = PhaseRatings(answered, corads, call, suspicion, seconds)

    calls = [study.model.get(case) for case in cases]
    return Ratings(
        readers,
        cases,
        phases,
        np.array([study.truth.get(case) for case in cases], float),
        np.array([call and MODEL_CALLS.get(call.verdict) for call in calls], float),
        np.array([call and call.p_covid for call in calls], float),
        "score" if has_scores else "corads",
    )


def present(values: np.ndarray) -> np.ndarray:
    return ~np.isnan(values)


def only(kept: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.where(kept, values, np.nan)


def _in_order(names: Iterable[str]) -> list[str]:
    return sorted(set(names), key=lambda name: (natural_order(name), name))
