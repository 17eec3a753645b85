"""Finds the cases in a folder of any size, and says where each came from."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from covfuse.errors import InputError
from covfuse.review.setup.truth import SourceIndex
from covfuse.review.storage.records import MAX_CASES
from covfuse.scans.discovery.groups import skip_all
from covfuse.scans.discovery.picture_series import Pictures
from covfuse.scans.discovery.studies import split_studies
from covfuse.scans.entry import Entry
from covfuse.scans.series import Series
from covfuse.scans.upload import MAX_LISTED, NothingToScore, read_entries
from covfuse.tables import Row


@contextmanager
def find_cases(
    scans: Path | Sequence[Series], truth_rows: Sequence[Row], pictures: Pictures, *, split: bool
) -> Iterator[tuple[list[Series], list[str]]]:
    """The cases, readable until the block ends, and a sentence on each thing left out."""
    cases: list[Series] = []
    left_out: list[str] = []

    def series_in(folder: Path) -> Iterator[Series]:
        for entries in split_studies(Entry(folder.resolve(), "")):
            named = (replace(entry, name=entry.name.lstrip("/")) for entry in entries)
            try:
                upload = uploads.enter_context(read_entries(named, pictures=pictures))
            except NothingToScore as error:
                left_out.extend(skipped.reason for skipped in error.skipped)
                continue
            left_out.extend(skipped.reason for skipped in upload.skipped)
            yield from upload.series

    with ExitStack() as uploads:
        for series in series_in(scans) if isinstance(scans, Path) else _named_apart(scans):
            if cause := series.frames[0].ruled_out:
                left_out.append(skip_all(series.frames, cause).reason)
            elif split or _has_truth_by_picture(series, truth_rows):
                cases += [replace(series, frames=(frame,)) for frame in series.frames]
            else:
                cases.append(series)
            if len(cases) > MAX_CASES:
                raise InputError(f"A session has {MAX_CASES:,} cases at most. Divide the upload.")
        if not cases:
            raise InputError(" ".join(["No axial CT slice was found.", *left_out[:MAX_LISTED]]))
        yield cases, left_out


def _named_apart(scans: Sequence[Series]) -> Iterator[Series]:
    """Two uploads may each hold a 1.png, and one row of the truth table must not label both."""
    files = defaultdict(set)
    for series in scans:
        files[series.frames[0].name].add(series.frames[0].path)
    for place, series in enumerate(scans, 1):
        folder = f"scan {place}/" if len(files[series.frames[0].name]) > 1 else ""
        frames = (replace(f, name=folder + (f.name or series.name)) for f in series.frames)
        yield replace(series, frames=tuple(frames))


def grouping_notes(cases: Sequence[Series]) -> list[str]:
    """A sentence on each case that is several pictures by a guess."""
    return [
        f"{series.name}: {len(series):,} pictures look like one scan, so they are one case."
        for series in cases
        if series.is_stacked_by_guess and len(series) > 1
    ]


def _has_truth_by_picture(series: Series, rows: Sequence[Row]) -> bool:
    """Numbered pictures of one size look like a stack, unless the table names them one by one."""
    if len(series) == 1 or series.frames[0].format != "picture":
        return False
    index = SourceIndex([frame.name for frame in series.frames])
    named = {place for row in rows for place, at in index.find(row["file"]).items() if len(at) == 1}
    return len(named) > 1


def case_sources(found: Sequence[Series]) -> list[str]:
    """Each case's file, or the folder of its files, with a number where that is not enough."""
    places = []
    for series in found:
        names = {frame.name for frame in series.frames}
        places.append(names.pop() if len(names) == 1 else posixpath.commonpath(list(names)) + "/")
    repeats, seen = Counter(places), Counter[str]()
    sources = []
    for place, series in zip(places, found, strict=True):
        seen[place] += 1
        if len(series) == 1 and repeats[place] > 1:
            place += f"/slice {seen[place]}"
        elif place.endswith("/") or repeats[place] > 1:
            place = posixpath.join(place, f"series {seen[place]}").lstrip("/")
        sources.append(place)
    return sources


def cases_by_patient(found: Sequence[Series]) -> dict[str, list[int]]:
    """Cases by DICOM patient ID. The IDs are used to match and to group, and are not stored."""
    cases = defaultdict(list)
    for order, series in enumerate(found):
        header = series.header(0)
        if header is not None and (patient := str(header.get("PatientID") or "").strip()):
            cases[patient.casefold()].append(order)
    return cases
