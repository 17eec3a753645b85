"""Reads CSV and XLSX tables as people and spreadsheets save them."""

import csv
import io
import math
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from bs4 import UnicodeDammit

from covfuse.errors import InputError

MAX_BYTES = 100_000_000
"""Of a file, and of a workbook once unpacked."""
MAX_ROWS = 500_000
MAX_COLUMNS = 256
HEADER_SEARCH_ROWS = 30
_SHEET_ROWS = 2**20
"""The most that XLSX allows."""

_COVID = {
    *("covid", "covid19", "sarscov2", "ctcovid", "covidpositive", "covid19positive", "covid+"),
    *("positive", "pos", "yes", "y", "true", "1", "+"),
}
_NOT_COVID = {
    *(prefix + name for prefix in ("non", "not", "no") for name in ("covid", "covid19")),
    *("ctnoncovid", "covidnegative", "covid19negative", "normal", "healthy", "control"),
    *("negative", "neg", "no", "n", "false", "0"),
}
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "unknown"}

Names = Mapping[str, Sequence[str]]
"""Each column's name, with the other headings that it may go by."""
_IsHeader = Callable[[list[str]], bool]
_Lines = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True)
class Row:
    table: str
    """The file's name."""
    line: int
    """As a spreadsheet numbers it."""
    cells: dict[str, str]
    """Trimmed text by column name. Columns that were not asked for keep their heading."""

    def __getitem__(self, column: str) -> str:
        """The cell's text; "" if it is empty or the table has no such column."""
        return self.cells.get(column, "")

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.table}, row {self.line}: {problem}")

    def is_missing(self, column: str) -> bool:
        """Whether the cell is empty or says so, as NA does."""
        return self[column].casefold() in _MISSING

    def label(self, column: str) -> bool | None:
        """Whether the cell says COVID; None if it is missing."""
        if self.is_missing(column):
            return None
        is_covid = parse_label(self[column])
        if is_covid is None:
            raise self.error(f"{column} is {self[column]!r}. Write COVID or non-COVID.")
        return is_covid

    def number(self, column: str) -> float | None:
        """The cell as a number, with a decimal point or comma; None if it is missing."""
        if self.is_missing(column):
            return None
        text = unicodedata.normalize("NFKC", self[column])
        if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
            raise self.error(f"{column} is {text!r}, which has two readings. Use a decimal point.")
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} is {text!r}. Write a plain number.")
        return value


def parse_label(text: str) -> bool | None:
    """True for a spelling of COVID, False for one of non-COVID, None for anything else."""
    text = unicodedata.normalize("NFKC", text).strip().casefold().removesuffix(".")
    # A sign changes the meaning: "COVID-" is negative, and -1 is not 1.
    if re.fullmatch(r"(covid\W?(19)?)?\s*\(?[-\u2013\u2212]\)?", text):
        return False if text.startswith("covid") else None
    if re.fullmatch(r"[\W\d]*\d[\W\d]*", text):
        number = re.fullmatch(r"([01])([.,]0+)?", text)
        return number[1] == "1" if number else None
    word = re.sub(r"[\s_\-\u2010-\u2015()]", "", text)
    return True if word in _COVID else False if word in _NOT_COVID else None


def read_table(path: str | Path, required: Names, optional: Names | None = None) -> list[Row]:
    """The rows under the first header that has every required column.

    Headings match whatever their case, spacing and punctuation. Titles above the header, empty
    rows and repeats of the header are passed over.
    """
    path = Path(path)
    names = {**required, **(optional or {})}

    def is_header(headings: list[str]) -> bool:
        return required.keys() <= set(_name_columns(headings, names))

    tables: list[list[Row]] = []
    seen: list[str] = []
    for lines in _readings(path, is_header):
        for _, headings in islice(lines, HEADER_SEARCH_ROWS):
            if is_header(headings):
                tables.append(_rows(path.name, headings, names, lines))
                break
            seen = max(seen, [heading for heading in headings if heading], key=len)
    if not tables:
        found = f"Its headings seem to be: {', '.join(seen)[:200]}." if seen else "It is empty."
        raise InputError(f"{path.name} needs a header row with {', '.join(required)}. {found}")
    if sum(map(bool, tables)) > 1:
        raise InputError(f"{path.name} has such a table on several sheets. Put the rows on one.")
    return max(tables, key=len)


def _name_columns(headings: list[str], names: Names) -> list[str]:
    """A column's own name wins over its other headings, and those rank in their order."""
    keys = [_key(heading) for heading in headings]
    columns = list(headings)
    for name, others in names.items():
        match = next((key for key in map(_key, (name, *others)) if key in keys), None)
        columns = [name if key == match else old for key, old in zip(keys, columns, strict=True)]
    return columns


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _rows(table: str, headings: list[str], names: Names, lines: _Lines) -> list[Row]:
    columns = _name_columns(headings, names)
    rows: list[Row] = []
    for line, cells in lines:
        if cells == headings:
            continue
        if len(rows) == MAX_ROWS:
            raise InputError(f"{table} has more than {MAX_ROWS:,} rows. Divide it.")
        row = Row(table, line, {})
        if any(cells[len(columns) :]):
            raise row.error("it has more cells than the header. Quote text that holds a separator.")
        for column, cell in zip(columns, cells, strict=False):
            if column and row.cells.setdefault(column, cell) != cell and column in names:
                raise row.error(f"two columns are called {column}, and they differ. Remove one.")
        rows.append(row)
    return rows


def _readings(path: Path, is_header: _IsHeader) -> Iterator[_Lines]:
    """The rows that are not empty, for each sheet of a workbook or for a text file."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name} is larger than {MAX_BYTES // 10**6} MB. Divide it.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path.name} can't be opened: {error.strerror}.") from error
    if content.startswith(b"PK\x03\x04"):
        yield from _sheets(path.name, content)
    else:
        yield _text_lines(path.name, content, is_header)


def _text_lines(name: str, content: bytes, is_header: _IsHeader) -> _Lines:
    # Tried in order. Detectors that go by letter frequencies misread short UTF-8 tables.
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{name} is not a table that can be read. Save it as XLSX or CSV UTF-8.")
    line = 0
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=_separator(text, is_header),
        skipinitialspace=True,
        strict=True,  # Otherwise one stray quote swallows every row below it.
    )
    try:
        for line, cells in enumerate(map(_clean, reader), 1):
            if any(cells):
                yield line, cells
    except csv.Error as error:
        raise InputError(
            f"{name}, row {line + 1}: it is not valid CSV ({error}). Check its quotation marks."
        ) from error


def _separator(text: str, is_header: _IsHeader) -> str:
    """The one that cuts an early line into the wanted headings."""
    start = text[:100_000]
    for line in islice(filter(None, start.splitlines()), HEADER_SEARCH_ROWS):
        for separator in ",;\t|":
            if is_header(line.split(separator)):
                return separator
    return max(",;\t|", key=start.count)


def _sheets(name: str, content: bytes) -> Iterator[_Lines]:
    import openpyxl  # Slow to import, and most tables are CSV.

    try:
        unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).filelist)
        if unpacked > MAX_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES // 10**6} MB")
        for sheet in openpyxl.load_workbook(io.BytesIO(content), True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # Some programs record a wrong size.
                rows = map(_clean, islice(sheet.iter_rows(values_only=True), _SHEET_ROWS))
                yield iter([(line, cells) for line, cells in enumerate(rows, 1) if any(cells)])
    except Exception as error:  # A damaged workbook raises whatever its ZIP or XML parser does.
        raise InputError(
            f"{name} can't be read as a workbook ({error}). Save it again as XLSX or CSV."
        ) from error


def _clean(cells: Iterable[object]) -> list[str]:
    return [_text(cell) for cell in islice(cells, MAX_COLUMNS)]


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = "" if cell is None else unicodedata.normalize("NFC", str(cell))
    return text.replace("\ufeff", "").replace("\u200b", "").strip()
