"""What a worker sends back about a DICOM frame. Using it needs no pydicom."""

from dataclasses import dataclass
from enum import IntEnum

from covfuse.scans.frame import Frame
from covfuse.scans.privacy import Patient


class Likelihood(IntEnum):
    """Of being the chest series, the likeliest first. These tags are often wrong."""

    CHEST = 0
    UNKNOWN = 1
    OTHER_BODY_PART = 2
    SCREEN_CAPTURE = 3


@dataclass(frozen=True)
class DicomFrame:
    """A frame, and what is needed to find its series. This never leaves the reader."""

    frame: Frame
    patient: Patient
    study_uid: str
    series_uid: str
    instance_uid: str
    series_number: int | None
    acquisition: int | None
    plane: tuple[float, ...]
    reconstruction: tuple[object, ...]
    """Tells series apart where their UIDs don't."""
    likelihood: Likelihood
