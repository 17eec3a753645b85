"""Cuts a folder of any size into uploads, so that an archive of studies needs no more memory."""

from collections.abc import Iterator
from itertools import islice

from covfuse.scans.discovery.listing import children, is_folder, walk
from covfuse.scans.entry import Entry
from covfuse.scans.limits import MAX_FILES, MAX_SLICES

_WHOLE_SCANS = (".zip", ".tar", ".tgz", ".tar.gz", ".nii", ".nii.gz")


def split_studies(top: Entry) -> Iterator[list[Entry]]:
    """Each archive and volume alone, and other files by the largest folder that is small enough."""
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
        if loose := [entry for entry in files if not entry.name.lower().endswith(_WHOLE_SCANS)]:
            yield loose
        yield from ([entry] for entry in files if entry.name.lower().endswith(_WHOLE_SCANS))
