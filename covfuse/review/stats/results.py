"""What a study's analysis finds. Its JSON has the same names."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from covfuse.review.stats.accuracy import Measure
from covfuse.review.stats.agreement import PairAgreement
from covfuse.review.stats.disagreements import Disagreement
from covfuse.review.stats.estimate import Estimate
from covfuse.review.stats.random_readers import Change, Mean
from covfuse.review.stats.ratings import Ratings
from covfuse.review.stats.study import Phase
from covfuse.review.stats.switches import Switches


@dataclass(frozen=True)
class Quartiles:
    count: int
    lower: float
    median: float
    upper: float


@dataclass(frozen=True)
class ReaderResults:
    reads: int
    uninterpretable: int
    accuracy: dict[Measure, Estimate]
    seconds: Quartiles | None


@dataclass(frozen=True)
class PhaseResults:
    reads: int
    uninterpretable: int
    fleiss_kappa: float | None
    fleiss_kappa_interval: tuple[float, float] | None
    fleiss_kappa_cases: int
    fleiss_kappa_note: str | None
    cohen_kappa: list[PairAgreement]
    mean_accuracy: dict[Measure, Mean]
    seconds: Quartiles | None
    readers: dict[str, ReaderResults]
    """Those with a read in this phase."""


@dataclass(frozen=True)
class ModelResults:
    verdicts: dict[str, int]
    """How many cases got each."""
    where_it_decides: dict[Measure, Estimate]
    """`uncertain` and `refused` are left out. The AUC has every case with a probability."""
    undecided_as_wrong: dict[Measure, Estimate]
    """Sensitivity and specificity, with `uncertain` and `refused` as errors."""


@dataclass(frozen=True)
class Results:
    name: str
    model_version: str
    positive_from: int
    auc_from: Literal["score", "corads"]
    readers: list[str]
    cases: int
    covid_cases: int
    non_covid_cases: int
    before: PhaseResults
    after: PhaseResults
    change: dict[Measure, Change]
    switches: Switches
    switches_by_reader: dict[str, Switches]
    model: ModelResults | None
    map_usefulness: dict[str, Quartiles]
    disagreements: tuple[Disagreement, ...]
    ratings: Ratings = field(repr=False, compare=False)
    """For the plots."""
    phase_titles: dict[Phase, str]
    has_both_phases: bool
    """By design, whether or not both have reads yet."""

    @property
    def phases(self) -> dict[Phase, PhaseResults]:
        """Those that have reads."""
        both: dict[Phase, PhaseResults] = {"before": self.before, "after": self.after}
        return {phase: results for phase, results in both.items() if results.reads}

    def to_json(self) -> dict[str, Any]:
        record = asdict(replace(self, ratings=None))  # type: ignore[arg-type]
        for only_for_display in ("ratings", "phase_titles", "has_both_phases"):
            del record[only_for_display]
        return record
