"""What the statistics are computed from, whether it came from a session or a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from covfuse.model.prediction import Verdict

Phase = Literal["before", "after", "teaching"]
"""Before and after the reader saw the model, or in a session that gives the truth as it goes."""

PHASES: tuple[Phase, Phase] = ("before", "after")
"""Those that are evidence."""
MODEL_CALLS: dict[Verdict, bool] = {"COVID": True, "non-COVID": False}
NOT_EVIDENCE = (
    "Reads from a teaching session are no evidence of accuracy: the readers were shown the truth "
    "as they went."
)
DEFAULT_POSITIVE_FROM = 4


@dataclass(frozen=True)
class ReadRow:
    """One reader's standing answer on one case in one phase."""

    reader: str
    case: str
    phase: Phase
    corads: int
    """1 to 5, or 0 for uninterpretable."""
    score: float | None = None
    """The likelihood of COVID, 0 to 100."""
    seconds: float | None = None
    """Spent in this phase alone."""
    map_usefulness: Mapping[str, int] = field(default_factory=dict)
    """The reader's rating of each backbone's map."""
    more_columns: Mapping[str, str | float | None] = field(default_factory=dict)
    """More columns for the CSV, such as the RSNA category and the note."""


@dataclass(frozen=True)
class ModelCall:
    verdict: Verdict
    p_covid: float | None = None


@dataclass(frozen=True)
class Study:
    reads: Sequence[ReadRow]
    """At most one for each reader, case and phase."""
    truth: Mapping[str, bool] = field(default_factory=dict)
    """Whether a case is COVID, for the cases where that is known."""
    model: Mapping[str, ModelCall] = field(default_factory=dict)
    """By case."""
    positive_from: int = DEFAULT_POSITIVE_FROM
    """The lowest CO-RADS category that counts as positive, 2 to 5."""
    name: str = ""
    model_version: str = ""
    consensus: Mapping[str, int] = field(default_factory=dict)
    """CO-RADS by case, where the lead has settled it."""
    phases: tuple[Phase, ...] = PHASES
    """Those that the study's design has."""

    @property
    def phase_titles(self) -> dict[Phase, str]:
        """To follow "reads" or "accuracy"."""
        if self.phases == PHASES:
            return {"before": "before the model", "after": "after the model"}
        return {"before": "without the model", "after": "with the model"}


def truth_label(is_covid: bool | None) -> str | None:
    return None if is_covid is None else "COVID" if is_covid else "non-COVID"
