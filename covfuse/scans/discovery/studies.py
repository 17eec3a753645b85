"""Cuts a folder of any size into uploads, so that an archive of studies needs no more memory."""

from collections.abc import Iterator
from itertools import islice

from covfuse.scans.discovery.groups import grouped
from covfuse.scans.discovery.listing import children, detached_voxels, is_folder, walk, with_voxels
from covfuse.scans.entry import Entry
from covfuse.scans.limits import MAX_FILES, MAX_SLICES

_WHOLE_SCANS = (".zip", ".tar", ".tgz", ".tar.gz", ".nii", ".nii.gz", ".nrrd", ".mha")


def split_studies(top: Entry) -> Iterator[list[Entry]]:
    """Each archive and volume alone, and other files by the largest folder that is small enough."""
    if not is_folder(top):
        yield with_voxels([top])
        return
    waiting, opened = [top], set()
    while waiting:
        folder = waiting.pop()
        files = list(islice(walk([folder]), MAX_SLICES + 1))
        if len(files) > MAX_SLICES:
            inside = children(folder)
            if any(entry.path.name.upper() == "DICOMDIR" for entry in inside):
                # A CD's series may span its folders. One file past the limit is refused as all are.
                yield list(islice(walk([folder]), MAX_FILES + 1))
                continue
            if (real := folder.path.resolve()) in opened:  # links can loop
                continue
            opened.add(real)
            waiting += [entry for entry in reversed(inside) if is_folder(entry)]
            files = [entry for entry in inside if not is_folder(entry)]
        yield from _uploads(files)


def _uploads(files: list[Entry]) -> Iterator[list[Entry]]:
    """A detached header goes with its voxels, so that a folder of them stays under the limits."""
    headers = {name: entry for entry in files if (name := detached_voxels(entry))}
    alone = {entry.name for entry in headers.values()}

    def upload_of(entry: Entry) -> str | None:
        if entry.name in headers:
            return headers[entry.name].name
        is_alone = entry.name in alone or entry.name.lower().endswith(_WHOLE_SCANS)
        return entry.name if is_alone else None

    yield from sorted(grouped(files, upload_of), key=lambda group: upload_of(group[0]) is not None)
