"""What the model says about a whole series."""

from dataclasses import dataclass, field

from covfuse.model.bundle.schema import Thresholds
from covfuse.model.prediction import Prediction, Verdict
from covfuse.scans.series import Series


@dataclass(frozen=True, eq=False)
class SeriesPrediction:
    series: Series = field(repr=False)
    slices: tuple[Prediction, ...] = field(repr=False)
    """One for every slice of `series`, from the head down. Refused slices don't vote."""
    verdict: Verdict
    p_covid: float | None = None
    """None when refused."""
    reason: str | None = None
    """Why the series is refused or uncertain."""
    warnings: tuple[str, ...] = ()
    """What else to know, beyond `reason`: gaps, partial cover, unscored slices, assumptions."""
    key_slices: tuple[int, ...] = ()
    """Indexes into `slices`, spread out, the most suspicious first. Empty when refused."""
    right_affected_share: float | None = None
    """The share of the right lung's scored volume that looks opaque. None if not measured.

    Also None, as is the left lung's, where the sides are in doubt.
    """
    left_affected_share: float | None = None
    has_other_opacity: bool = False
    """Whether there is an opacity of another kind than COVID's, such as a tumour or an effusion."""
    evidence_share: float | None = None
    """The share of the lungs' volume with evidence that neighbouring slices bear out.

    The probability rests on it. None for a lone slice, and from a bundle with no series rule.
    """
    affected_share: float | None = None
    """Of both lungs together."""
    thresholds: Thresholds | None = field(default=None, repr=False)
    """That gave the verdicts."""

    @property
    def has_known_sides(self) -> bool:
        """The file states them, and the anatomy agrees."""
        return self.series.frames[0].is_oriented

    @property
    def name(self) -> str:
        return self.series.name
