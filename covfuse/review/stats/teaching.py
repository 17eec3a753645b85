"""How residents are doing in a teaching session. Only a case's first read is scored."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from covfuse.review.answers import call_of
from covfuse.review.stats.study import MODEL_CALLS
from covfuse.review.storage.records import Case, Read, Replay

Outcome = Literal["right", "wrong", "unscored"]
"""Unscored is CO-RADS 0, or a case with no truth."""


@dataclass(frozen=True)
class Count:
    right: int
    total: int


@dataclass(frozen=True)
class Tally:
    overall: Count
    sensitivity: Count
    specificity: Count


@dataclass(frozen=True)
class Score:
    """It rests on the resident's locked cases alone, so it gives no other case away."""

    resident: Tally
    model: Tally
    """On the same cases. `uncertain` and `refused` are not right."""
    model_undecided: int
    outcomes: dict[int, Outcome]
    """By case."""
    to_replay: list[int]
    """The misses that the latest replay has not put right."""


def outcome_of(entry: Read | Replay, case: Case, positive_from: int) -> Outcome:
    call = call_of(entry.answer, positive_from)
    if call is None or case.truth is None:
        return "unscored"
    return "right" if call == case.truth else "wrong"


def resident_score(
    cases: Sequence[Case], reads: Iterable[Read], replays: Iterable[Replay], positive_from: int
) -> Score:
    """`reads` and `replays` are one resident's."""
    by_number = {case.number: case for case in cases}
    outcomes, replayed = (
        {entry.case: outcome_of(entry, by_number[entry.case], positive_from) for entry in entries}
        for entries in (reads, replays)
    )
    scored = [by_number[number] for number, outcome in outcomes.items() if outcome != "unscored"]
    missed = [number for number, outcome in outcomes.items() if outcome == "wrong"]
    return Score(
        resident=_tally([(case, outcomes[case.number] == "right") for case in scored]),
        model=_tally([(case, MODEL_CALLS.get(case.verdict) == case.truth) for case in scored]),
        model_undecided=sum(case.verdict not in MODEL_CALLS for case in scored),
        outcomes=outcomes,
        to_replay=[number for number in missed if replayed.get(number) != "right"],
    )


def hardest_first(cases: Sequence[Case], scores: Iterable[Score]) -> list[tuple[Case, Count]]:
    """Every case, with how many of the residents scored on it were right."""
    outcomes = defaultdict(list)
    for score in scores:
        for number, outcome in score.outcomes.items():
            if outcome != "unscored":
                outcomes[number].append(outcome == "right")

    def difficulty(line: tuple[Case, Count]) -> tuple[float, int]:
        wrong = line[1].total - line[1].right
        return wrong / max(line[1].total, 1), wrong

    lines = [(case, _count(outcomes[case.number])) for case in cases]
    return sorted(lines, key=difficulty, reverse=True)


def _tally(calls: Sequence[tuple[Case, bool]]) -> Tally:
    return Tally(
        overall=_count([is_right for _, is_right in calls]),
        sensitivity=_count([is_right for case, is_right in calls if case.truth]),
        specificity=_count([is_right for case, is_right in calls if not case.truth]),
    )


def _count(are_right: Sequence[bool]) -> Count:
    return Count(sum(are_right), len(are_right))
