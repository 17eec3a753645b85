"""One labelled slice on disk."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Sample:
    path: Path
    source: str
    """The data set's name: its folder's."""
    is_covid: bool | None
    """None for a slice with no lung."""
    patient: str
    """Unique within the source. Where no ID is known, the block of neighbouring file numbers."""
    lung_mask: Path | None = None
    lesion_mask: Path | None = None
    extras: dict[str, str] = field(default_factory=dict, compare=False)
    """The manifest's other columns, such as `severity`."""
    block: int | None = None
    """That block's number. None where the patient's ID is known."""
    effusion_mask: Path | None = None
