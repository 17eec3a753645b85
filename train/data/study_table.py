"""Reads a table whose rows name studies. It is matched as a review session's truth table is."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from covfuse.errors import InputError
from covfuse.review.setup.truth import SourceIndex, read_truth_table
from covfuse.scans.formats.kinds import is_hidden_folder
from covfuse.tables import Row
from train.data.dicom_patients import dicom_patient
from train.data.listing import find_path, is_packed_scan, named_path
from train.data.study import Study

LISTED_ROWS = 3
PATIENT_HEADINGS = (
    *("patient id", "patient no", "patient number", "pid", "mrn", "subject", "subject id"),
)
_OPTIONAL = {"patient": PATIENT_HEADINGS, "diagnosis": (), "lung_mask": (), "lesion_mask": ()}


class _NoStudy(InputError):
    """A row fits no study, or several."""


def read_study_table(table: Path, scans: Path) -> tuple[list[Study], list[str]]:
    """The studies under the folder `scans`, and a note on each kind of row that was left out."""
    places = _Places(scans)
    studies: dict[tuple[Path, ...], Study] = {}
    unmatched, unlabelled = [], 0
    for row in map(_with_optional_columns, read_truth_table(table)):
        if (is_covid := row.label("truth")) is None:
            unlabelled += 1
            continue
        try:
            paths = places.find(row)
        except _NoStudy as error:
            unmatched.append(str(error))
            continue
        study = Study(
            name=row["file"],
            paths=paths,
            source=table.parent.name,
            is_covid=is_covid,
            patient="" if row.is_missing("patient") else row["patient"].casefold(),
            diagnosis="" if row.is_missing("diagnosis") else row["diagnosis"],
            lung_mask=named_path(row, "lung_mask", table.parent),
            lesion_mask=named_path(row, "lesion_mask", table.parent),
        )
        if studies.setdefault(paths, study).is_covid != is_covid:
            raise row.error(f"{row['file']} is listed twice, with different labels. Keep one row.")
    examples = " ".join(unmatched[:LISTED_ROWS])
    if not studies:
        raise InputError(
            f"{table.name} names nothing in {scans}. {examples} "
            "Paths start from the table's folder."
        )
    _check_apart(list(studies.values()))
    notes = [f"Rows left out for their name: {len(unmatched)}. {examples}"] * bool(unmatched)
    notes += [f"Rows left out for an empty label: {unlabelled}."] * bool(unlabelled)
    return list(studies.values()), notes


def _with_optional_columns(row: Row) -> Row:
    """They take only the headings that the study's name and its truth have left."""

    def key(heading: str) -> str:
        return re.sub(r"[\W_]", "", heading.casefold())

    cells = {key(heading): cell for heading, cell in row.cells.items()}
    found = {
        name: next((cells[key(each)] for each in (name, *others) if key(each) in cells), "")
        for name, others in _OPTIONAL.items()
    }
    return replace(row, cells=row.cells | found)


def _check_apart(studies: list[Study]) -> None:
    """A study inside another would be counted twice."""
    by_path = {path: study for study in studies for path in study.paths}
    for path, study in by_path.items():
        if outer := next((by_path[up] for up in path.parents if up in by_path), None):
            raise InputError(f"{study.name} lies inside {outer.name}. Keep one of the two rows.")


class _Places:
    """The folders, archives and volumes under a folder. It is searched only if a path fails."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def find(self, row: Row) -> tuple[Path, ...]:
        name = row["file"]
        if name.strip("./\\") and (path := find_path(name, self.root)):
            return (path.resolve(),)
        found = [
            Path(*self._names[cases[0]].parts[: len(place)])
            for place, cases in self._index.find(name).items()
        ]
        if len(found) > 1:
            raise _NoStudy(f"Row {row.line}: “{name}” fits both {found[0]} and {found[1]}.")
        found = found or self._by_patient.get(name.casefold(), [])
        if not found:
            raise _NoStudy(f"Row {row.line}: “{name}” matches no study.")
        return tuple((self.root / place).resolve() for place in found)

    @cached_property
    def _names(self) -> list[Path]:
        names, seen = [], set()
        for folder, inner, files in os.walk(self.root, followlinks=True):
            seen.add(Path(folder).resolve())  # links can loop
            inner[:] = sorted(
                name
                for name in inner
                if not is_hidden_folder(name) and Path(folder, name).resolve() not in seen
            )
            packed = [name for name in sorted(files) if is_packed_scan(Path(folder, name))]
            names += [Path(folder, name).relative_to(self.root) for name in (*inner, *packed)]
        return names

    @cached_property
    def _index(self) -> SourceIndex:
        return SourceIndex([name.as_posix() for name in self._names])

    @cached_property
    def _by_patient(self) -> dict[str, list[Path]]:
        folders = defaultdict(list)
        for name in self._names:
            place = self.root / name
            if place.is_dir() and (patient := dicom_patient(place.iterdir())[0]):
                folders[patient].append(name)
        return folders
