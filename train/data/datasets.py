"""Reads a labelled data set: a manifest, or a folder for each class."""

import unicodedata
from contextlib import suppress
from pathlib import Path

from covfuse.errors import InputError
from covfuse.scans.entry import Unreadable
from covfuse.scans.formats.kinds import identify, is_hidden_folder, read_head
from covfuse.tables import Row, parse_label, read_table
from train.data.blocks import file_order, with_blocks
from train.data.dicom_patients import with_dicom_patients
from train.data.sample import Sample

MANIFESTS = ("manifest.csv", "manifest.xlsx", "manifest.tsv")

_REQUIRED = {
    "file": ("file name", "file path", "path", "image", "image path"),
    "label": ("class", "truth", "diagnosis", "covid"),
}
_OPTIONAL = {
    "patient": (
        *("patient id", "patient no", "patient number", "pid", "mrn"),
        *("subject", "subject id", "case", "case id", "study", "study id"),
    ),
    "lung_mask": (),
    "lesion_mask": (),
    "effusion_mask": (),
    "severity": (),
}
_NOT_PATIENTS = {"images", "image", "img", "imgs", "slices", "png", "jpg", "dicom"}


def read_dataset(path: str | Path) -> list[Sample]:
    """Read a manifest, a folder that holds one, or class folders."""
    path = Path(path).expanduser().resolve()
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a manifest, or a folder of class folders.")
    if path.is_file() and path.suffix.casefold() == ".zip":
        raise InputError(f"{path} is an archive. Unpack it, and give its folder.")
    samples = _read_folder(path, _source(path)) if path.is_dir() else _read_manifest(path)
    if not samples:
        raise InputError(f"{path} holds no slices.")
    return with_blocks(with_dicom_patients(samples))


def _source(folder: Path) -> str:
    """Its name, except that Kaggle's name for the Soares set is long, or a version number."""
    return "soares" if "sarscov2-ctscan-dataset" in folder.parts[-3:] else folder.name


def is_labelled(path: Path) -> bool:
    """Whether a path is meant as a data set, not as one scan or a flat folder of scans."""
    if path.is_dir():
        return any(entry.is_dir() or is_labelled(entry) for entry in _entries(path))
    return path.suffix.casefold() in {".csv", ".tsv", ".xlsx", ".xls"}


def _read_manifest(manifest: Path) -> list[Sample]:
    samples: dict[Path, Sample] = {}
    for row in read_table(manifest, _REQUIRED, _OPTIONAL):
        path = _file(row, "file", manifest.parent)
        if path is None:
            raise row.error("it names no file.")
        sample = Sample(
            path=path,
            source=manifest.parent.name,
            is_covid=row.label("label"),
            patient="" if row.is_missing("patient") else row["patient"].casefold(),
            lung_mask=_file(row, "lung_mask", manifest.parent),
            lesion_mask=_file(row, "lesion_mask", manifest.parent),
            effusion_mask=_file(row, "effusion_mask", manifest.parent),
            extras=_extras(row),
        )
        if samples.setdefault(path, sample) != sample:
            raise row.error(f"{row['file']} is listed twice, with different values. Keep one row.")
    return list(samples.values())


def _extras(row: Row) -> dict[str, str]:
    known = {*_REQUIRED, *_OPTIONAL} - {"severity"}
    extras = {column: row[column] for column in row.cells.keys() - known if row[column]}
    with suppress(InputError):  # Other sets grade in words.
        if (grade := row.number("severity")) is not None:
            extras["severity"] = f"{grade:g}"
    return extras


def _file(row: Row, column: str, folder: Path) -> Path | None:
    if row.is_missing(column):
        return None
    name = row[column].replace("\\", "/")
    for form in (name, unicodedata.normalize("NFD", name)):  # macOS writes accents apart.
        if (folder / form).is_file():
            return folder / form
    raise row.error(f"{row[column]} was not found. Paths start from the manifest's folder.")


def _read_folder(folder: Path, source: str) -> list[Sample]:
    entries = _entries(folder)
    manifests = [entry for entry in entries if entry.name.casefold() in MANIFESTS]
    if len(manifests) > 1:
        raise InputError(f"{folder} holds several manifests. Give the path of the one to use.")
    if manifests:
        return _read_manifest(manifests[0])
    labels = {entry: parse_label(entry.name) for entry in entries if entry.is_dir()}
    if list(labels.values()) == [None]:  # Unpacking an archive often adds a folder around it.
        return _read_folder(next(iter(labels)), source)
    if all(is_covid is None for is_covid in labels.values()):
        raise InputError(f"{folder} has neither manifest.csv nor COVID and non-COVID folders.")
    samples = []
    for class_folder, is_covid in labels.items():
        paths = slice_files(class_folder)
        if paths and is_covid is None:
            raise InputError(
                f"{class_folder} is not named for a class. "
                "Move its slices into COVID or non-COVID, or move it away."
            )
        samples += [Sample(path, source, is_covid, _patient(path, class_folder)) for path in paths]
    return samples


def _patient(path: Path, class_folder: Path) -> str:
    subfolders = (name.casefold() for name in path.parent.relative_to(class_folder).parts)
    return next((name for name in subfolders if name not in _NOT_PATIENTS), "")


def slice_files(folder: Path) -> list[Path]:
    paths = []
    for entry in _entries(folder):
        if entry.is_dir():
            paths += [] if entry.name.casefold() in {"mask", "masks"} else slice_files(entry)
        elif _may_be_scan(entry):
            paths.append(entry)
    return paths


def _may_be_scan(path: Path) -> bool:
    """A damaged scan is kept, so that it is reported and not silently left out."""
    try:
        identify(path.name, read_head(path))
    except Unreadable as error:
        return error.is_failure
    return True


def _entries(folder: Path) -> list[Path]:
    clutter = (".", "__MACOSX", "~$", "DICOMDIR")
    shown = (
        e for e in folder.iterdir() if not (e.name.startswith(clutter) or is_hidden_folder(e.name))
    )
    return sorted(shown, key=file_order)
