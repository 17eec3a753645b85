"""Tells what merely comes with a DICOM study, such as a CD's viewer, from scans and failures."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from covfuse.scans.entry import Nature, Skipped
from covfuse.scans.formats.kinds import SCAN_SUFFIXES
from covfuse.scans.frame import Frame
from covfuse.scans.series import Series

CAME_WITH_A_STUDY = "is a picture that came with a DICOM study. Send it alone to have it scored."


def without_companions(
    pictures: list[Frame], skipped: list[Skipped], dicom: list[Series]
) -> tuple[list[Frame], list[Skipped]]:
    """Logos and previews are skipped, and a viewer's unknown files are no failures."""
    if not dicom:
        return pictures, skipped
    cds = _folders(item for item in skipped if item.nature is Nature.CD_INDEX)
    programs = _folders(item for item in skipped if item.nature is Nature.PROGRAM)
    with_images = _folders(frame for series in dicom for frame in series.frames)
    with_studies = {up for folder in with_images | cds for up in (folder, *folder.parents)}
    viewers = programs - with_studies

    def is_no_lost_slice(item: Skipped) -> bool:
        path = PurePosixPath(item.name)
        if item.nature is not Nature.UNKNOWN or path.suffix.lower() in SCAN_SUFFIXES:
            return False
        is_beside_index = path.parent in cds and path.parent not in with_images
        return is_beside_index or not viewers.isdisjoint(path.parents)

    skipped = [replace(i, is_failure=False) if is_no_lost_slice(i) else i for i in skipped]
    with_series = _folders(series.frames[0] for series in dicom if len(series) > 1)
    with_software, kept = cds | programs, []
    for picture in pictures:
        path = PurePosixPath(picture.name)
        if path.parent in with_series or not with_software.isdisjoint(path.parents):
            skipped.append(Skipped(picture.name, CAME_WITH_A_STUDY))
        else:
            kept.append(picture)
    return kept, skipped


def _folders(files: Iterable[Frame | Skipped]) -> set[PurePosixPath]:
    return {PurePosixPath(file.name).parent for file in files}
