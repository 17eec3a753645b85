"""Takes patients from DICOM headers, where neither a manifest nor a folder names them."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from covfuse.scans import workers
from covfuse.scans.entry import Unreadable, parsing
from covfuse.scans.formats.dicom.file import Tags, read_header
from covfuse.scans.formats.kinds import match_kind, read_head
from train.data.sample import Sample


def with_dicom_patients(samples: list[Sample]) -> list[Sample]:
    """By PatientID. Where de-identification left none, or one for everyone, by study."""
    found = {}
    for sample in samples:
        with suppress(Unreadable):  # It is reported when its pixels are read.
            if not sample.patient and match_kind(read_head(sample.path)) == "dicom":
                found[sample] = workers.call(_patient_and_study, sample.path)
    ids_differ = len({patient for patient, _ in found.values() if patient}) > 1
    named = {
        sample: replace(sample, patient=patient if patient and ids_differ else study)
        for sample, (patient, study) in found.items()
    }
    return [named.get(sample, sample) for sample in samples]


def _patient_and_study(path: Path) -> tuple[str, str]:
    with parsing("DICOM file"):
        tags = Tags(read_header(path))
    return tags.text("PatientID").casefold(), tags.text("StudyInstanceUID").casefold()
