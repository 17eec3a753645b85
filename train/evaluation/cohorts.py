"""The groups of slices or studies that are measured together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from covfuse.scans.discovery.groups import grouped
from train.evaluation.outcomes import Outcome, Scored

Member = TypeVar("Member", bound=Scored, covariant=True)


@dataclass(frozen=True, eq=False)
class Cohort(Generic[Member]):
    name: str
    outcomes: Sequence[Member]
    noun: str = "slices"

    @cached_property
    def labelled(self) -> Sequence[Member]:
        return [each for each in self.outcomes if each.is_covid is not None]

    @cached_property
    def scored(self) -> Sequence[Member]:
        return [each for each in self.labelled if each.p_covid is not None]

    @cached_property
    def labels(self) -> np.ndarray:
        """Of the scored ones."""
        return np.array([each.is_covid for each in self.scored], bool)

    @cached_property
    def p_covid(self) -> np.ndarray:
        return np.array([each.p_covid for each in self.scored], float)

    @property
    def has_both_classes(self) -> bool:
        return len(set(self.labels)) == 2

    def of_class(self, is_covid: bool) -> Sequence[Member]:
        return [each for each in self.outcomes if each.is_covid is is_covid]

    def where(self, is_in: Callable[[Member], object], name: str | None = None) -> "Cohort[Member]":
        members = [each for each in self.outcomes if is_in(each)]
        return replace(self, name=self.name if name is None else name, outcomes=members)

    def titled(self, measure: str) -> str:
        """A report on one set leaves the set unnamed, so its measures are alike for every set."""
        return f"{self.name}: {measure}" if self.name else measure


def by_source(outcomes: Sequence[Outcome]) -> list[Cohort[Outcome]]:
    sources = grouped(outcomes, lambda each: each.sample.source)
    return [Cohort(members[0].sample.source, members) for members in sources]


def by_severity(cohort: Cohort[Outcome]) -> list[Cohort[Outcome]]:
    """Where every slice is graded 0 to 4, the mildest apart: its slice may show nothing."""
    present = {each.severity for each in cohort.labelled}
    if None in present or 0 not in present:
        return []
    prefix = f"{cohort.name}, severity " if cohort.name else ""
    return [
        Cohort(
            f"{prefix}{name} against 0",
            [each for each in cohort.labelled if each.severity in {0, *grades}],
        )
        for name, grades in (("2 to 4", {2, 3, 4}), ("1", {1}))
        if grades & present
    ]
