"""Finds a data set's files: those in a folder, and those that a table's cell names."""

import unicodedata
from pathlib import Path

from covfuse.scans.discovery.listing import natural_order
from covfuse.scans.entry import Unreadable
from covfuse.scans.formats.kinds import identify, is_hidden_folder, read_head
from covfuse.tables import Row


def entries(folder: Path) -> list[Path]:
    clutter = (".", "__MACOSX", "~$", "DICOMDIR")
    shown = (
        e for e in folder.iterdir() if not (e.name.startswith(clutter) or is_hidden_folder(e.name))
    )
    return sorted(shown, key=lambda entry: natural_order(entry.name))


def is_mask_folder(path: Path) -> bool:
    return path.name.casefold() in {"mask", "masks"}


def slice_files(folder: Path) -> list[Path]:
    paths = []
    for entry in entries(folder):
        if entry.is_dir():
            paths += [] if is_mask_folder(entry) else slice_files(entry)
        elif may_be_scan(entry):
            paths.append(entry)
    return paths


def may_be_scan(path: Path) -> bool:
    """A damaged scan is kept, so that it is reported and not silently left out."""
    try:
        identify(path.name, read_head(path))
    except Unreadable as error:
        return error.is_failure
    return True


def is_packed_scan(path: Path) -> bool:
    """Whether a file is an archive or a volume."""
    try:
        return identify(path.name, read_head(path)) not in ("dicom", "picture")
    except Unreadable:
        return False


def find_path(name: str, folder: Path) -> Path | None:
    name = name.replace("\\", "/")
    forms = (name, unicodedata.normalize("NFD", name))  # macOS writes accents apart.
    return next((folder / form for form in forms if (folder / form).exists()), None)


def named_path(row: Row, column: str, folder: Path) -> Path | None:
    """None where the cell is empty."""
    if row.is_missing(column):
        return None
    if path := find_path(row[column], folder):
        return path
    raise row.error(f"{row[column]} was not found. Paths start from the table's folder.")
