"""The cases that deserve a consensus read."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from covfuse.model.prediction import Verdict
from covfuse.review.stats.ratings import Ratings, present
from covfuse.review.stats.study import PHASES, Phase, Study

Party = Literal["readers", "truth", "model"]


@dataclass(frozen=True)
class Disagreement:
    case: str
    phase: Phase
    corads: dict[str, int]
    """By reader."""
    truth: bool | None
    model_verdict: Verdict | None
    against: tuple[Party, ...]
    """Whom a reader differs from: other readers, the truth, the model."""
    consensus: int | None
    """CO-RADS, once the case is settled."""


def find_disagreements(study: Study, ratings: Ratings) -> tuple[Disagreement, ...]:
    """One for each case at most. Those among readers come first, the widest at the top."""
    found = []
    for column, case in enumerate(ratings.cases):
        parties = {phase: _parties(ratings, phase, column) for phase in reversed(PHASES)}
        phase = max(parties, key=lambda p: ("readers" in parties[p], bool(parties[p])))
        if parties[phase]:
            answers = ratings.phases[phase].answered[:, column]
            corads = {
                ratings.readers[row]: int(answers[row]) for row in np.flatnonzero(present(answers))
            }
            verdict = study.model[case].verdict if case in study.model else None
            truth = study.truth.get(case)
            settled = study.consensus.get(case)
            found.append(Disagreement(case, phase, corads, truth, verdict, parties[phase], settled))
    return tuple(sorted(found, key=lambda d: ("readers" not in d.against, -_width(d))))


def _parties(ratings: Ratings, phase: Phase, column: int) -> tuple[Party, ...]:
    reads = ratings.phases[phase]
    interpretable = present(reads.corads[:, column])
    if not interpretable.any():
        return ()
    calls, corads = reads.call[interpretable, column], reads.corads[interpretable, column]
    differs: dict[Party, bool] = {
        "readers": np.ptp(calls) > 0 or np.ptp(corads) >= 2 or 0 in reads.answered[:, column],
        "truth": 1 - ratings.truth[column] in calls,
        "model": 1 - ratings.model_call[column] in calls,
    }
    return tuple(party for party, does in differs.items() if does)


def _width(disagreement: Disagreement) -> int:
    categories = [category for category in disagreement.corads.values() if category]
    return max(categories) - min(categories)
