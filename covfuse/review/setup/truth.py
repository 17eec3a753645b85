"""Gives cases their truth, from a table or from class folders."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from covfuse.errors import InputError
from covfuse.review.storage.records import MAX_NOTE_CHARACTERS, LessonContent
from covfuse.tables import Row, parse_label, read_table

_COLUMNS = {
    "file": (
        *("file name", "file path", "path", "image", "image name", "image path", "folder"),
        *("case", "case id", "case name", "scan", "series", "study", "study id"),
        *("patient", "patient id", "subject", "subject id", "id", "name"),
    ),
    "truth": (
        *("ground truth", "label", "class", "reference", "reference standard"),
        *("covid", "covid-19", "rt-pcr", "pcr", "pcr result", "result", "status", "diagnosis"),
    ),
}
_PATIENT_HEADING = re.compile(r"(patient|subject)[\W_]*(id)?", re.IGNORECASE)
_DIAGNOSIS_HEADING = re.compile(r"(final[\W_]*)?diagnosis", re.IGNORECASE)
_NOTE_HEADING = re.compile(r"teaching[\W_]*(note|point)s?", re.IGNORECASE)
_EXTENSION = re.compile(r"\.(png|jpe?g|tiff?|bmp|webp|gif|dcm|dicom|ima|nii(\.gz)?|zip)$")

Parts = tuple[str, ...]


@dataclass
class Truth:
    """Cases go by their position among the sources."""

    is_covid: dict[int, bool] = field(default_factory=dict)
    unknown: set[int] = field(default_factory=set)
    """Named by a row with an empty truth."""
    lessons: dict[int, LessonContent] = field(default_factory=dict)
    patients: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def of(self, case: int, otherwise: bool | None) -> bool | None:
        """`otherwise` is for a case that no row names."""
        return self.is_covid.get(case, None if case in self.unknown else otherwise)


def read_truth_table(path: Path, *, may_be_empty: bool = False) -> list[Row]:
    rows = read_table(path, _COLUMNS)
    has_truth = {row.label("truth") for row in rows} - {None}
    if not has_truth and not (rows and may_be_empty):
        raise InputError(
            f"{path.name} gives no case a truth. Write COVID or non-COVID in each row."
        )
    return rows


class SourceIndex:
    """Finds the files and folders that a cell names, however it spells the path."""

    def __init__(self, sources: Sequence[str]) -> None:
        self._tiers: list[tuple[Callable[[str], str], dict[str, dict[Parts, list[int]]]]] = []
        for spell in (str, _without_extension, _as_spreadsheets_keep):
            places: dict[str, dict[Parts, list[int]]] = defaultdict(lambda: defaultdict(list))
            for case, parts in enumerate(map(_parts, sources)):
                for depth, part in enumerate(parts, 1):
                    places[spell(part)][parts[:depth]].append(case)
            self._tiers.append((spell, places))

    def find(self, name: str) -> dict[Parts, list[int]]:
        """The cases at or under each place that fits, by the strictest spelling that finds any."""
        parts = _parts(name)
        for spell, places in self._tiers if parts else ():
            wanted = tuple(map(spell, parts))
            found = {
                place: cases
                for place, cases in places.get(wanted[-1], {}).items()
                if _end_alike(wanted, tuple(map(spell, place)))
            }
            if found:
                return found
        return {}


def match_truth(
    rows: Sequence[Row], sources: Sequence[str], by_patient: Mapping[str, list[int]] | None = None
) -> Truth:
    """A row names a file, a folder of cases or, in `by_patient`, a DICOM patient ID."""
    index, truth = SourceIndex(sources), Truth()
    given_by: dict[int, Row] = {}
    for row in rows:
        name, is_covid = row["file"], row.label("truth")
        found = list(index.find(name).items())
        cases = found[0][1] if found else (by_patient or {}).get(name.casefold(), [])
        if len(found) > 1:
            places = " and ".join("/".join(place) for place, _ in found[:2])
            truth.notes.append(f"Row {row.line}: “{name}” fits both {places}. Give its whole path.")
            continue
        if not cases:
            truth.notes.append(f"Row {row.line}: “{name}” matches no case.")
        for case in cases:
            if patient := _cell(row, _PATIENT_HEADING):
                truth.patients[case] = patient.casefold()
            if lesson := _lesson(row):
                truth.lessons[case] = lesson
            if is_covid is not None and truth.is_covid.setdefault(case, is_covid) != is_covid:
                other = given_by[case].line
                raise row.error(f"it and row {other} differ on {sources[case]}. Keep one of them.")
            if is_covid is None:
                truth.unknown.add(case)
            else:
                given_by[case] = row
    return truth


def truth_from_folders(sources: Sequence[str]) -> Truth:
    """The truth of the cases in COVID and non-COVID folders, if both kinds are there."""
    folders = {case: _parts(source)[:-1] for case, source in enumerate(sources)}
    folders = {case: parts for case, parts in folders.items() if _classes(parts)}
    if not folders:
        return Truth()
    # A folder that holds both classes, as a data set's own does, is not a class folder.
    shared = len(os.path.commonprefix(list(folders.values())))  # noqa: RUF071 - tuples of names
    classes = {case: _classes(parts[shared:]) for case, parts in folders.items()}
    is_covid = {case: found.pop() for case, found in classes.items() if len(found) == 1}
    if len(set(is_covid.values())) < 2:
        why = "that needs cases in both a COVID and a non-COVID folder"
        return Truth(notes=[f"No truth was taken from the folders' names: {why}."])
    notes = ["The truth was taken from the names of the class folders."]
    notes += [
        f"“{source}” has no truth: it lies in {'both kinds of' if classes.get(case) else 'no'} "
        "class folder."
        for case, source in enumerate(sources)
        if case not in is_covid
    ]
    return Truth(is_covid, notes=notes)


def _classes(folders: Parts) -> set[bool]:
    # Folders named 0, 1 or Y are more likely patients than classes.
    labels = (parse_label(name) for name in folders if len(name) > 1 and name[0] != "0")
    return {label for label in labels if label is not None}


def _end_alike(wanted: Parts, place: Parts) -> bool:
    """Either path may start higher up than the other, but where both speak they must agree."""
    # The uploaded folder or ZIP may have been renamed, so a folder inside it is proof enough.
    shared = min(len(wanted), len(place) - (len(place) > 2))
    return wanted[-shared:] == place[-shared:]


def _cell(row: Row, heading: re.Pattern[str]) -> str:
    headings = filter(heading.fullmatch, row.cells)
    return next((row[found] for found in headings if not row.is_missing(found)), "")


def _lesson(row: Row) -> LessonContent | None:
    diagnosis, note = _cell(row, _DIAGNOSIS_HEADING), _cell(row, _NOTE_HEADING)
    if max(len(diagnosis), len(note)) > MAX_NOTE_CHARACTERS:
        raise row.error(f"a cell has more than {MAX_NOTE_CHARACTERS:,} characters. Shorten it.")
    return LessonContent(diagnosis=diagnosis, note=note) if diagnosis or note else None


def _parts(path: str) -> Parts:
    names = re.split(r"[/\\]", unicodedata.normalize("NFC", path).casefold())
    return tuple(" ".join(name.split()) for name in names if name.strip(". "))


def _without_extension(name: str) -> str:
    return _EXTENSION.sub("", name)


def _as_spreadsheets_keep(name: str) -> str:
    """They turn 007 into 7 or 7.0, and 1234 into 1,234 or 1.234E+03."""
    name = _without_extension(name)
    if re.fullmatch(r"\d{1,3}[.,]000", name):
        return name  # One or a thousand.
    if re.fullmatch(r"\d{1,3}([.,' ]\d{3})+", name):
        name = re.sub(r"\D", "", name)
    if re.fullmatch(r"\d{1,100}([.,]0+)?|\d([.,]\d{1,20})?e\+?\d\d?", name):
        number = Decimal(name.replace(",", "."))
        return str(int(number)) if number == int(number) else name
    return name
