"""The text headers of NRRD and MetaImage, either of which may name another file for its voxels.

SimpleITK would follow such a name to any file on the machine. So it never sees a user's header,
only one that is rebuilt from the fields below, with the voxels attached.
"""

import posixpath
import re
from dataclasses import dataclass
from typing import Literal

from covfuse.scans.entry import Entry, Unreadable, damaged, parsing, printable

Format = Literal["nrrd", "metaimage"]

MAX_HEADER_BYTES = 2**20
TITLES = {"nrrd": "NRRD volume", "metaimage": "MetaImage volume"}

_NRRD_FIELD = re.compile(
    r"(type|dimension|sizes|encoding|endian|kinds|spacings|(byte|line) ?skip"
    r"|space( dimension| directions| origin| units)?): [\w ,.()\"+-]+",
    re.I | re.A,
)
_METAIMAGE_FIELD = re.compile(
    r"(NDims|DimSize|HeaderSize|BinaryData(ByteOrderMSB)?"
    r"|Element(Type|Spacing|Size|ByteOrderMSB|NumberOfChannels)"
    r"|TransformMatrix|Rotation|Orientation|Offset|Position|Origin) *= *[\w .+-]+",
    re.A,
)
_DEFLATED = re.compile(r"^(encoding: *(gz|gzip)|CompressedData *= *true)\s*$", re.I | re.M)
_DIRECTIONS = re.compile(r"space directions|TransformMatrix|Rotation|Orientation", re.I)
_NRRD_END = re.compile(rb"\r?\n\r?\n|\Z")
_METAIMAGE_END = re.compile(rb"^ElementDataFile *=.*(\n|\Z)", re.M)
_DATA_FILE = re.compile(r"^(?:data ?file:|ElementDataFile *=) *(.*?)\s*$", re.I | re.M)
_MANY_FILES = re.compile(r"LIST\b|.*%\d*d")


@dataclass(frozen=True)
class TextHeader:
    attached: bytes
    """A header that the voxels can follow, once they are inflated."""
    is_deflated: bool
    states_directions: bool
    data_name: str | None
    """The name in the upload of the file with the voxels. None if they are in this one."""
    data_start: int


def read_text_header(entry: Entry, format: Format) -> TextHeader:
    with parsing(TITLES[format]), entry.path.open("rb") as file:
        start = file.read(MAX_HEADER_BYTES)
    end = (_NRRD_END if format == "nrrd" else _METAIMAGE_END).search(start)
    if end is None:
        raise damaged(TITLES[format])
    text = start[: end.end()].decode(errors="replace")
    field = _NRRD_FIELD if format == "nrrd" else _METAIMAGE_FIELD
    kept = [line for line in map(str.strip, text.splitlines()) if field.fullmatch(line)]
    lines = ["NRRD0005", *(_DEFLATED.sub("encoding: raw", line) for line in kept), ""]
    if format == "metaimage":
        lines = ["ObjectType = Image", *kept, "ElementDataFile = LOCAL"]
    data_name = _data_name(entry, text)
    return TextHeader(
        "\n".join([*lines, ""]).encode(),
        bool(_DEFLATED.search(text)),
        any(map(_DIRECTIONS.match, kept)),
        data_name,
        0 if data_name else end.end(),
    )


def _data_name(entry: Entry, text: str) -> str | None:
    named = _DATA_FILE.search(text)
    if named is None or named[1].upper() == "LOCAL":
        return None
    if _MANY_FILES.match(named[1]):
        raise Unreadable("keeps its voxels in many files. Save it as one .nrrd or .mha file.")
    relative = printable(named[1]).replace("\\", "/")
    return posixpath.normpath(posixpath.join(posixpath.dirname(entry.name), relative))
