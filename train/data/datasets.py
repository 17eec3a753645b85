"""Reads a labelled data set, of slices or of studies: a table, or a folder for each class."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from covfuse.errors import InputError
from covfuse.review.setup.truth import read_truth_table
from covfuse.scans.formats.kinds import match_kind, read_head
from covfuse.tables import Row, parse_label, read_table
from train.data.blocks import with_blocks
from train.data.dicom_patients import with_dicom_patients
from train.data.listing import (
    entries,
    find_path,
    is_mask_folder,
    is_packed_scan,
    may_be_scan,
    named_path,
    slice_files,
)
from train.data.sample import Sample
from train.data.study import FEWEST_SLICES, Study, holds_whole_scan, patients_as_studies
from train.data.study_table import PATIENT_HEADINGS, read_study_table

Unit = Literal["slices", "studies"]
"""What the labels are true of."""

MANIFESTS = ("manifest.csv", "manifest.xlsx", "manifest.tsv")
PROBED = 5
"""This many rows, or entries of a class, are opened to tell studies from slices."""

_REQUIRED = {
    "file": ("file name", "file path", "path", "image", "image path"),
    "label": ("class", "truth", "covid", "diagnosis"),
}
_OPTIONAL = {
    "patient": (*PATIENT_HEADINGS, "case", "case id", "study", "study id"),
    "lung_mask": (),
    "lesion_mask": (),
    "effusion_mask": (),
    "severity": (),
}
_NOT_PATIENTS = {"images", "image", "img", "imgs", "slices", "png", "jpg", "dicom"}


@dataclass(frozen=True)
class DataSet:
    """It holds slices or studies, never both."""

    name: str
    slices: list[Sample] = field(default_factory=list)
    studies: list[Study] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """On the rows that were left out."""


def read_labelled(path: str | Path, unit: Unit | None = None, scans: Path | None = None) -> DataSet:
    """Read a table, a folder that holds a manifest, or class folders.

    Without `unit`, the files show what is labelled. `scans` is the folder in which a table's
    studies lie, where that is not the table's own.
    """
    path = Path(path).expanduser().resolve()
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a table, or a folder of class folders.")
    if path.is_file() and path.suffix.casefold() == ".zip":
        raise InputError(f"{path} is an archive. Unpack it, and give its folder.")
    if scans and not (path.is_file() and scans.is_dir()):
        raise InputError("--scans takes a folder, and goes with a table of studies.")
    if path.is_dir():
        data = _read_folder(path, _source(path), unit)
    else:
        data = _read_table(path, unit, scans)
    if not data.slices and not data.studies:
        raise InputError(f"{path} holds no {unit or 'slices'}.")
    return data


def read_dataset(path: str | Path) -> list[Sample]:
    """Read a set whose labels are true of each slice."""
    return read_labelled(path, "slices").slices


def read_external(path: Path) -> DataSet:
    """A labelled set, or else scans known not to be COVID: one, or a flat folder of them."""
    if is_labelled(path):
        return read_labelled(path)
    path = path.resolve()
    files = slice_files(path) if path.is_dir() else [path]
    if scans := list(filter(is_packed_scan, files)) or [path] * holds_whole_scan(files):
        studies = [Study(each.name, (each,), path.name, False, "") for each in scans]
        return _of_studies(path.name, studies)
    return _of_slices(path.name, [Sample(each, path.name, False, "") for each in files])


def is_labelled(path: Path) -> bool:
    """Whether a path is meant as a data set, not as one scan or a flat folder of scans."""
    if path.is_dir():
        return any(entry.is_dir() or is_labelled(entry) for entry in entries(path))
    return path.suffix.casefold() in {".csv", ".tsv", ".xlsx", ".xls"}


def _source(folder: Path) -> str:
    """Its name, except that Kaggle's name for the Soares set is long, or a version number."""
    return "soares" if "sarscov2-ctscan-dataset" in folder.parts[-3:] else folder.name


def _of_slices(name: str, samples: list[Sample]) -> DataSet:
    return DataSet(name, slices=with_blocks(with_dicom_patients(samples)))


def _of_studies(name: str, studies: list[Study], notes: Sequence[str] = ()) -> DataSet:
    return DataSet(name, studies=with_dicom_patients(studies), notes=list(notes))


def _read_table(table: Path, unit: Unit | None, scans: Path | None) -> DataSet:
    name = table.parent.name
    if scans or (unit != "slices" and not _lists_slices(table)):
        return _of_studies(name, *read_study_table(table, scans or table.parent))
    data = _of_slices(name, _read_manifest(table))
    return _of_studies(name, patients_as_studies(data.slices)) if unit == "studies" else data


def _lists_slices(table: Path) -> bool:
    """Whether most of the files that it names are single slices."""
    try:
        rows = read_table(table, _REQUIRED)
    except InputError:
        read_truth_table(table)  # It takes more headings, so its complaint is the one to show.
        return False
    paths = [find_path(row["file"], table.parent) for row in rows if row["file"]]
    found = [path for path in paths if path]
    names_studies = _mostly(lambda path: path.is_dir() or _is_whole_scan(path), found)
    return not paths or (bool(found) and not names_studies)


def _mostly(is_so: Callable[[Path], bool], paths: Sequence[Path]) -> bool:
    probed = paths[:: len(paths) // PROBED + 1]
    return sum(map(is_so, probed)) > len(probed) / 2


def _is_whole_scan(path: Path) -> bool:
    files = slice_files(path) if path.is_dir() else [path]
    if any(map(is_packed_scan, files[:PROBED])):
        return True
    may_have_frames = bool(files) and match_kind(read_head(files[0])) == "dicom"
    return (may_have_frames or len(files) >= FEWEST_SLICES) and holds_whole_scan(files)


def _read_manifest(manifest: Path) -> list[Sample]:
    samples: dict[Path, Sample] = {}
    for row in read_table(manifest, _REQUIRED, _OPTIONAL):
        path = named_path(row, "file", manifest.parent)
        if path is None:
            raise row.error("it names no file.")
        if path.is_dir():
            raise row.error(f"{row['file']} is a folder, and this table is read as one of slices.")
        sample = Sample(
            path=path,
            source=manifest.parent.name,
            is_covid=row.label("label"),
            patient="" if row.is_missing("patient") else row["patient"].casefold(),
            lung_mask=named_path(row, "lung_mask", manifest.parent),
            lesion_mask=named_path(row, "lesion_mask", manifest.parent),
            effusion_mask=named_path(row, "effusion_mask", manifest.parent),
            extras=_extras(row),
        )
        if samples.setdefault(path, sample) != sample:
            raise row.error(f"{row['file']} is listed twice, with different values. Keep one row.")
    return list(samples.values())


def _extras(row: Row) -> dict[str, str]:
    known = {*_REQUIRED, *_OPTIONAL} - {"severity"}
    extras = {column: cell for column, cell in row.cells.items() if cell and column not in known}
    with suppress(InputError):  # Other sets grade in words.
        if (grade := row.number("severity")) is not None:
            extras["severity"] = f"{grade:g}"
    return extras


def _read_folder(folder: Path, source: str, unit: Unit | None) -> DataSet:
    inside = entries(folder)
    manifests = [entry for entry in inside if entry.name.casefold() in MANIFESTS]
    if len(manifests) > 1:
        raise InputError(f"{folder} holds several manifests. Give the path of the one to use.")
    if manifests:
        return _read_table(manifests[0], unit, None)
    labels = {entry: parse_label(entry.name) for entry in inside if entry.is_dir()}
    if list(labels.values()) == [None]:  # Unpacking an archive often adds a folder around it.
        return _read_folder(next(iter(labels)), source, unit)
    classes = {entry: is_covid for entry, is_covid in labels.items() if is_covid is not None}
    if not classes:
        raise InputError(
            f"{folder} has neither manifest.csv nor COVID and non-COVID folders. "
            "If its labels are in another table, give that table's path."
        )
    if stray := next((each for each in labels if each not in classes and slice_files(each)), None):
        raise InputError(
            f"{stray} is not named for a class. "
            "Move its scans into COVID or non-COVID, or move it away."
        )
    if unit == "studies" or (unit is None and _hold_studies(list(classes))):
        studies = [
            Study(path.relative_to(folder).as_posix(), (path,), source, is_covid, "")
            for class_folder, is_covid in classes.items()
            for path in _members(class_folder)
        ]
        return _of_studies(source, studies)
    samples = [
        Sample(path, source, is_covid, _patient(path, class_folder))
        for class_folder, is_covid in classes.items()
        for path in slice_files(class_folder)
    ]
    return _of_slices(source, samples)


def _hold_studies(class_folders: list[Path]) -> bool:
    """Every class must: whole clear chests beside chosen COVID slices are labelled slices."""
    classes = [members for folder in class_folders if (members := _members(folder))]
    return bool(classes) and all(_mostly(_is_whole_scan, each) for each in classes)


def _members(class_folder: Path) -> list[Path]:
    """What a class folder holds, looking through a subfolder that only gathers the scans."""
    members = []
    for entry in entries(class_folder):
        if not entry.is_dir():
            members += [entry] * may_be_scan(entry)
        elif entry.name.casefold() in _NOT_PATIENTS:
            members += _members(entry)
        elif not is_mask_folder(entry):
            members.append(entry)
    return members


def _patient(path: Path, class_folder: Path) -> str:
    subfolders = (name.casefold() for name in path.parent.relative_to(class_folder).parts)
    return next((name for name in subfolders if name not in _NOT_PATIENTS), "")
