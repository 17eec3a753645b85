"""One labelled slice on disk."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Sample:
    path: Path
    source: str
    """The data set's name: its folder's."""
    is_covid: bool | None
    """None for a slice with no lung, or with no label of its own."""
    patient: str
    """Unique within the source. Where no ID is known, the block of neighbouring file numbers."""
    lung_mask: Path | None = None
    lesion_mask: Path | None = None
    extras: dict[str, str] = field(default_factory=dict, compare=False)
    """The manifest's other columns, such as `severity`."""
    block: int | None = None
    """That block's number. None where the patient's ID is known."""
    effusion_mask: Path | None = None
    patient_is_covid: bool | None = None
    """Set where only the patient was labelled. `is_covid` was then worked out, not given."""

    @property
    def shows_no_lung(self) -> bool:
        return self.is_covid is None and self.patient_is_covid is None

    @property
    def can_be_tested_on(self) -> bool:
        """A label that a model helped to work out must not judge a model."""
        return self.patient_is_covid is None or self.lesion_mask is not None
