"""Takes patients from DICOM headers, where neither a table nor a folder names them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from covfuse.scans import workers
from covfuse.scans.entry import Unreadable, parsing
from covfuse.scans.formats.dicom.file import Tags, read_header
from covfuse.scans.formats.kinds import match_kind, read_head
from train.data.sample import Sample
from train.data.study import Study

FILES_TRIED = 20
Labelled = TypeVar("Labelled", Sample, Study)


def with_dicom_patients(items: list[Labelled]) -> list[Labelled]:
    """By PatientID. Where de-identification left none, or one for everyone, by study."""
    headers = {item: dicom_patient(_files(item)) for item in items if not item.patient}
    ids_differ = len({patient for patient, _ in headers.values() if patient}) > 1
    named = {}
    for item, (patient, study_uid) in headers.items():
        study = item.name.casefold() if isinstance(item, Study) else study_uid
        named[item] = replace(item, patient=patient if patient and ids_differ else study)
    return [named.get(item, item) for item in items]


def dicom_patient(paths: Iterable[Path]) -> tuple[str, str]:
    """The PatientID and the study's UID in the first DICOM image among the paths, if any."""
    files = (path for path in paths if path.is_file() and path.name.upper() != "DICOMDIR")
    for path in islice(files, FILES_TRIED):
        with suppress(Unreadable):  # It is reported when its pixels are read.
            if match_kind(read_head(path)) == "dicom":
                return workers.call(_patient_and_study, path)
    return "", ""


def _files(item: Sample | Study) -> Iterable[Path]:
    if isinstance(item, Sample):
        return [item.path]
    return chain.from_iterable(path.rglob("*") if path.is_dir() else [path] for path in item.paths)


def _patient_and_study(path: Path) -> tuple[str, str]:
    with parsing("DICOM file"):
        tags = Tags(read_header(path))
    return tags.text("PatientID").casefold(), tags.text("StudyInstanceUID").casefold()
