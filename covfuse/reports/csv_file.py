"""CSV that a spreadsheet opens with the right characters, and in which it runs nothing."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain

# Where the list separator is a semicolon or a tab, a cell also starts after one of those.
_FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def csv_bytes(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Text that would start a formula gets an apostrophe before it. Numbers stay numbers."""
    return codecs.BOM_UTF8 + csv_lines(chain([columns], rows))


def csv_lines(rows: Iterable[Sequence[object]]) -> bytes:
    """More rows, for the end of what `csv_bytes` began."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return text.getvalue().encode("utf-8", "backslashreplace")


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    return _FORMULA_START.sub(r"\1'", cell.replace("\0", ""))
