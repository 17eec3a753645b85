"""Turns any text into PDF paragraph markup that shows it as it was written."""

import os
import unicodedata
import zlib
from contextlib import suppress
from functools import cache
from itertools import groupby
from pathlib import Path
from xml.sax.saxutils import escape

import arabic_reshaper
import matplotlib
from bidi import get_display
from matplotlib.ft2font import FT2Font
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import getFont, registerFont
from reportlab.pdfbase.ttfonts import TTFError, TTFont

REGULAR, BOLD = "DejaVuSans", "DejaVuSans-Bold"

# For a computer with no such font: PDF viewers supply these. The encoding lists the characters.
_EAST_ASIAN = {"STSong-Light": "gbk", "HeiseiKakuGo-W5": "cp932", "HYGothic-Medium": "cp949"}


@cache
def register_fonts() -> None:
    for name in (REGULAR, BOLD):
        registerFont(TTFont(name, Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf")))
    for name in _EAST_ASIAN:
        registerFont(UnicodeCIDFont(name))


def markup(text: str, font: str = REGULAR) -> str:
    """A character that no font has is written as its code, so that none is lost."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    if text.isascii() and text.isprintable():
        return escape(text)
    if any(unicodedata.bidirectional(character) in ("R", "AL") for character in text):
        text = get_display(arabic_reshaper.reshape(_without_surrogates(text)), base_dir="L")
    runs = []
    for face, characters in groupby(text, lambda character: _font_with(character, font)):
        run = "".join(characters)
        shown = run if face else "".join(f"[U+{ord(character):04X}]" for character in run)
        runs.append(f'<font face="{face or font}">{escape(shown)}</font>')
    return "".join(runs)


def _without_surrogates(text: str) -> str:
    """A file name's undecodable bytes can't be passed to native code."""
    return text.encode(errors="backslashreplace").decode()


def _font_with(character: str, preferred: str) -> str | None:
    code = ord(character)
    if unicodedata.category(character) in ("Cc", "Cs") or code > 0xFFFF:
        return None
    for name in (preferred, REGULAR):
        if code in getFont(name).face.charToGlyph:
            return name
    for path, codes in _installed_fonts():
        if code in codes and (embedded := _embedded(path)):
            return embedded
    return next(
        (name for name, codec in _EAST_ASIAN.items() if character.encode(codec, "ignore")), None
    )


@cache
def _installed_fonts() -> list[tuple[str, frozenset[int]]]:
    """Each upright font of this computer, with its characters."""
    from matplotlib import font_manager  # slow, and most text needs no other font

    fonts: list[tuple[str, frozenset[int]]] = []
    for entry in font_manager.fontManager.ttflist:
        # A last-resort font claims every character, and draws a box for each.
        if entry.style == "normal" and entry.weight == 400 and "Last" not in entry.name:
            with suppress(OSError, RuntimeError):
                fonts.append((entry.fname, frozenset(FT2Font(entry.fname).get_charmap())))
    return fonts


@cache
def _embedded(path: str) -> str | None:
    """None for a font whose outlines or licence ReportLab can't embed."""
    name = f"installed-{zlib.crc32(os.fsencode(path))}"
    try:
        registerFont(TTFont(name, path))
    except TTFError:
        return None
    return name
