"""Reads a study from any table that has a row for each read."""

import re
import unicodedata
from dataclasses import replace
from pathlib import Path
from typing import TypeVar, get_args

from covfuse.errors import InputError
from covfuse.model.prediction import BACKBONE_TITLES, Verdict
from covfuse.review.stats.study import (
    DEFAULT_POSITIVE_FROM,
    NOT_EVIDENCE,
    PHASES,
    ModelCall,
    Phase,
    ReadRow,
    Study,
)
from covfuse.tables import Row, read_table

MAX_READERS = 200
MAX_CASES = 20_000

_REQUIRED = {
    "reader": ("reader id", "reader name", "rater", "observer", "radiologist"),
    "case": ("case id", "case name", "case number"),
    "phase": (),
    "corads": ("corads category", "corads score"),
}
_OPTIONAL = {
    "score": ("likelihood",),
    "truth": ("ground truth", "reference standard"),
    **dict.fromkeys(("seconds", "model_verdict", "model_p_covid"), ()),
    **{f"usefulness_{backbone}": () for backbone in BACKBONE_TITLES},
}
_PHASES: dict[str, Phase] = {
    **dict.fromkeys(("before", "pre", "unassisted", "unaided"), "before"),
    **dict.fromkeys(("after", "post", "assisted", "aided"), "after"),
}
_VERDICTS: dict[str, Verdict] = {verdict.casefold(): verdict for verdict in get_args(Verdict)}

Key = TypeVar("Key")
Value = TypeVar("Value")


def read_study(path: str | Path, positive_from: int = DEFAULT_POSITIVE_FROM) -> Study:
    """A row with no CO-RADS is a missing read. A case's truth may stand on any of its rows."""
    readers, cases = _Spellings("reader", MAX_READERS), _Spellings("case", MAX_CASES)
    reads: dict[tuple[str, str, Phase], tuple[ReadRow, int]] = {}
    truth: dict[str, tuple[bool, int]] = {}
    model: dict[str, tuple[ModelCall, int]] = {}
    for row in read_table(path, _REQUIRED, _OPTIONAL):
        case = cases.name(row)
        if (is_covid := row.label("truth")) is not None:
            _keep(truth, case, is_covid, row, f"the truth of {case}")
        if call := _model_call(row):
            _keep(model, case, call, row, f"the model's result for {case}")
        if not row.is_missing("corads"):
            read = _read(row, readers.name(row), case)
            what = f"the {read.phase} read of {case} by {read.reader}"
            _keep(reads, (read.reader, case, read.phase), read, row, what)
    if not reads:
        raise InputError(f"{Path(path).name} has no reads: no row has a CO-RADS category.")
    phases = {phase for _, _, phase in reads}
    return Study(
        [read for read, _ in reads.values()],
        {case: is_covid for case, (is_covid, _) in truth.items()},
        {case: call for case, (call, _) in model.items()},
        positive_from,
        phases=tuple(phase for phase in PHASES if phase in phases),
    )


class _Spellings:
    """Names that differ only in capitals or spacing are one name, spelt as it first was."""

    def __init__(self, column: str, limit: int) -> None:
        self._column, self._limit = column, limit
        self._names: dict[str, str] = {}

    def name(self, row: Row) -> str:
        name = " ".join(row[self._column].split())
        if not name:
            raise row.error(f"{self._column} is empty. Fill it in on every row.")
        name = self._names.setdefault(name.casefold().replace(" ", ""), name)
        if len(self._names) > self._limit:
            raise row.error(f"the table has more than {self._limit:,} {self._column}s. Divide it.")
        return name


def _keep(kept: dict[Key, tuple[Value, int]], key: Key, value: Value, row: Row, what: str) -> None:
    first, line = kept.setdefault(key, (value, row.line))
    if first != value:
        raise row.error(f"{what} differs from that on row {line}. Correct or remove one.")


def _read(row: Row, reader: str, case: str) -> ReadRow:
    phase = _PHASES.get(_word(row["phase"]))
    if _word(row["phase"]) == "teaching":
        raise row.error(NOT_EVIDENCE)
    if phase is None:
        raise row.error(f"phase is {row['phase']!r}. Write before or after.")
    category = re.fullmatch(r"(?:co\W?rads[\s:-]*)?([0-5])(?:[.,]0+)?", _word(row["corads"]))
    if category is None:
        raise row.error(f"corads is {row['corads']!r}. Write a whole number from 0 to 5.")
    in_percent = replace(row, cells={"score": row["score"].removesuffix("%").strip()})
    marks = {name: row.number(f"usefulness_{name}") for name in BACKBONE_TITLES}
    return ReadRow(
        reader,
        case,
        phase,
        int(category[1]),
        _up_to(in_percent, "score", 100),
        _up_to(row, "seconds", 10**7),
        {name: round(mark) for name, mark in marks.items() if mark is not None},
    )


def _model_call(row: Row) -> ModelCall | None:
    if row.is_missing("model_verdict"):
        return None
    verdict = _VERDICTS.get(_word(row["model_verdict"]))
    if verdict is None:
        choices = ", ".join(_VERDICTS.values())
        raise row.error(f"model_verdict is {row['model_verdict']!r}. Write one of {choices}.")
    return ModelCall(verdict, _up_to(row, "model_p_covid", 1))


def _word(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).casefold().removesuffix(".")


def _up_to(row: Row, column: str, highest: int) -> float | None:
    value = row.number(column)
    if value is not None and not 0 <= value <= highest:
        raise row.error(f"{column} is {row[column]}. Write a number from 0 to {highest:,}.")
    return value
