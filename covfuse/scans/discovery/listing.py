"""Lists the files under the paths that a user gives."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from covfuse.scans.entry import Entry, Unreadable
from covfuse.scans.formats.kinds import RAW_SUFFIXES, is_hidden_folder, match_kind, read_head
from covfuse.scans.formats.volumes.text_header import read_text_header

_DETACHED_HEADERS = (".mhd", ".nhdr")


def entry_for(path: str | os.PathLike[str]) -> Entry:
    absolute = Path(os.path.abspath(path))  # noqa: PTH100 (resolve would lose a link's name)
    return Entry(absolute, absolute.name or "root")


def entries_for(paths: Iterable[str | os.PathLike[str]]) -> list[Entry]:
    """Named from the folder that they share, so that two patients' folders stay two."""
    entries = [entry_for(path) for path in paths]
    folders = [entry.path.parent.parts for entry in entries]
    shared = len(os.path.commonprefix(folders)) or 1  # noqa: RUF071 (commonpath needs one drive)
    return [
        Entry(entry.path, "/".join([*folder[shared:], entry.name]))
        for entry, folder in zip(entries, folders, strict=True)
    ]


def detached_voxels(entry: Entry) -> str | None:
    """The name of the file that has this header's voxels, if it is such a header."""
    if entry.name.lower().endswith(_DETACHED_HEADERS):
        with suppress(Unreadable):  # it is reported when it is read
            kind = match_kind(read_head(entry.path))
            if kind == "nrrd" or kind == "metaimage":
                return read_text_header(entry, kind).data_name
    return None


def with_voxels(given: list[Entry]) -> list[Entry]:
    """Whoever gives a header's path means the file of bare voxels beside it too, and no other."""
    found = list(given)
    for entry in given:
        folder, file = posixpath.split(name := detached_voxels(entry) or "")
        is_beside = folder == posixpath.dirname(entry.name) and file.lower().endswith(RAW_SUFFIXES)
        if is_beside and (path := entry.path.parent / file).name == file and path.is_file():
            found.append(Entry(path, name))
    return found


def walk(tops: Iterable[Entry]) -> Iterator[Entry]:
    """Every file once, in natural order. What can't be listed is yielded, to fail when opened."""
    waiting, seen = list(tops)[::-1], set()
    while waiting:
        entry = waiting.pop()
        has_children = is_folder(entry)
        place = entry.path.resolve() if has_children else entry.path  # links can loop
        if place in seen:
            continue
        seen.add(place)
        if has_children:
            waiting += reversed(children(entry))
        else:
            yield entry


def is_folder(entry: Entry) -> bool:
    """Whether it is a folder that is looked into."""
    return not entry.is_hidden and _is_directory(entry.path) and os.access(entry.path, os.R_OK)


def _is_directory(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path.is_dir can raise)


def children(folder: Entry) -> list[Entry]:
    paths = sorted(folder.path.iterdir(), key=lambda path: natural_order(path.name))
    return [
        Entry(
            path, f"{folder.name}/{path.name}", is_hidden_folder(path.name) and _is_directory(path)
        )
        for path in paths
    ]


def natural_order(name: str) -> list[tuple[int, str]]:
    """A sort key that puts 2 before 10."""
    parts = re.findall(r"([0-9]{0,18})([^0-9]*)", name.casefold())
    return [(int(digits or -1), text) for digits, text in parts]
