"""Hides patients in file names: archives often name their folders after them."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

HIDDEN = "[patient]"
SHORTEST = 3
"""Initials and IDs such as "1" name nobody, and would match every other file name."""
LONGEST = 200
"""DICOM allows no longer name or ID."""

# Other scripts go by the letter, since some put no space between words.
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W_]")


@dataclass(frozen=True, repr=False)
class Patient:
    """As a DICOM header gives them. Any of these may be empty."""

    id: str
    name: str
    birth_date: str


class Mask:
    """Puts `HIDDEN` for a name, ID or birth date, whatever its case, accents and punctuation."""

    def __init__(self, patients: Iterable[Patient] = ()) -> None:
        self._patients = frozenset(patients)

    def __call__(self, file_name: str) -> str:
        if not self._identifiers:
            return file_name
        text = unicodedata.normalize("NFC", file_name)
        pieces = _pieces(text)
        kept, shown_from = [], 0
        for first, piece in enumerate(pieces):
            if piece.start() >= shown_from and (end := self._identifier_end(pieces, first)):
                kept.append(text[shown_from : piece.start()])
                shown_from = end
        return HIDDEN.join([*kept, text[shown_from:]]) if kept else file_name

    @cached_property
    def _identifiers(self) -> list[str]:
        """Sorted, so that an upload of thousands of patients is searched as quickly as one."""
        return sorted({text for patient in self._patients for text in _spellings(patient)})

    def _identifier_end(self, pieces: list[re.Match[str]], first: int) -> int | None:
        """Of the longest one that starts at this piece."""
        end, joined = None, ""
        for index in range(first, len(pieces)):
            joined += pieces[index][0].casefold()
            at = bisect_left(self._identifiers, joined)
            if at == len(self._identifiers) or not self._identifiers[at].startswith(joined):
                break
            if self._identifiers[at] == joined:
                end = pieces[index].end()
        return end


def _spellings(patient: Patient) -> Iterator[str]:
    words = [_plain(word) for word in re.split(r"[\s^=,._-]+", patient.name[:LONGEST])]
    names = (*words, "".join(words), "".join(words[:2]), "".join(words[1::-1]))
    for text in (*names, _plain(patient.id[:LONGEST])):
        if len(text) >= SHORTEST or any(unicodedata.east_asian_width(c) == "W" for c in text):
            yield text
    if date := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", _plain(patient.birth_date)):
        year, month, day = date.groups()
        yield from (year + month + day, day + month + year, month + day + year)


def _plain(text: str) -> str:
    return "".join(piece[0] for piece in _pieces(unicodedata.normalize("NFC", text))).casefold()


def _pieces(text: str) -> list[re.Match[str]]:
    """Words and numbers, with Latin letters bare of their accents."""
    bare = (base if (base := unicodedata.normalize("NFD", c)[0]).isascii() else c for c in text)
    return list(_PIECE.finditer(text if text.isascii() else "".join(bare)))
