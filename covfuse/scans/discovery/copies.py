"""Finds DICOM slices that were saved twice. Only their pixels tell: a copy may have new UIDs."""

import hashlib
from collections.abc import Callable, Hashable

from covfuse.scans.discovery.groups import grouped
from covfuse.scans.frame import DicomFrame
from covfuse.scans.scratch import CHUNK_BYTES

Group = list[DicomFrame]


def without_copies(
    groups: list[Group], place: Callable[[Group], Hashable]
) -> tuple[list[Group], list[Group]]:
    """The originals and the copies. Files are read only where two groups have one `place`."""
    digests: dict[object, object] = {}

    def digest(item: DicomFrame) -> object:
        if item.frame.path not in digests:  # a multi-frame file is read once
            digests[item.frame.path] = _digest(item)
        return digests[item.frame.path]

    alike = [groups]
    for key in (
        place,
        lambda group: tuple(item.pixel_bytes[1] for item in group),
        lambda group: digest(group[len(group) // 2]),
        lambda group: tuple(map(digest, group)),
    ):
        alike = [part for each in alike if len(each) > 1 for part in grouped(each, key)]
    copies = [group for _, *others in alike for group in others]
    copy_ids = set(map(id, copies))
    return [group for group in groups if id(group) not in copy_ids], copies


def _digest(item: DicomFrame) -> object:
    start, length = item.pixel_bytes
    digest = hashlib.sha256()
    try:
        with item.frame.path.open("rb") as file:
            file.seek(start)
            for done in range(0, length, CHUNK_BYTES):
                digest.update(file.read(min(CHUNK_BYTES, length - done)))
    except OSError:  # it is reported when it is decoded
        return item.frame.path
    return digest.digest()
