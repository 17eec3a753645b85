"""The way in for anything a user brings: files, folders and archives become series."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from covfuse.errors import InputError
from covfuse.scans import workers
from covfuse.scans.discovery.companions import without_extras
from covfuse.scans.discovery.dicom_series import dicom_series
from covfuse.scans.discovery.groups import grouped, skip_all
from covfuse.scans.discovery.listing import entries_for, natural_order, walk
from covfuse.scans.discovery.picture_series import picture_series
from covfuse.scans.discovery.scratch import Scratch
from covfuse.scans.discovery.survey import Survey, survey
from covfuse.scans.entry import Entry, Skipped, Unreadable
from covfuse.scans.formats.decode import check_decodes, decode
from covfuse.scans.formats.kinds import SEND_CD, WHAT_IS_READ
from covfuse.scans.frame import SEND_AXIAL
from covfuse.scans.limits import check_slice_count
from covfuse.scans.privacy import Mask
from covfuse.scans.series import Series

UploadSource = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

MAX_LISTED = 8
UNORIENTED = "The volume has no affine, so its left and right and its head end are assumed."


class NothingToScore(InputError):
    def __init__(self, message: str, skipped: tuple[Skipped, ...] = ()) -> None:
        super().__init__(message)
        self.skipped = skipped


@dataclass(frozen=True, eq=False)
class Upload:
    series: tuple[Series, ...]
    """At least one. Within a study, the likeliest chest series comes first."""
    skipped: tuple[Skipped, ...] = ()
    """Failures first."""
    scratch: Scratch = field(default_factory=Scratch, repr=False)
    mask: Mask = field(default_factory=Mask, repr=False)
    """Hides its patients in any other file name."""

    def close(self) -> None:
        """Delete what was unpacked. This also happens once no series is in use."""
        self.scratch.close()

    def __enter__(self) -> "Upload":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def read_upload(source: UploadSource, *, hide_patients: bool = False) -> Upload:
    """Find the series in files, folders and archives. DICOM series are not decoded yet.

    With `hide_patients`, no name, reason or error holds a patient's name, ID or birth date.
    """
    given = (
        list(source) if isinstance(source, Iterable) and not isinstance(source, str) else [source]
    )
    if not all(isinstance(path, str | os.PathLike) and path != "" for path in given):
        raise InputError("A series is read from a file, a folder or a list of them.")
    return read_entries(walk(entries_for(given)), hide_patients=hide_patients)


def read_entries(entries: Iterable[Entry], *, hide_patients: bool = False) -> Upload:
    scratch = Scratch()
    try:
        found = survey(entries, scratch)
        series, skipped = _all_series(found)
        mask = Mask(found.patients)
        series = [replace(each, scratch=scratch, mask=mask) for each in series]
        if hide_patients:
            series = [each.masked() for each in series]
            skipped = [replace(item, name=mask(item.name)) for item in skipped]
        series = _decodable(_scorable(series, skipped), skipped)
        if not series:
            raise _nothing_to_score(_summarised(skipped))
    except BaseException:
        scratch.close()
        raise
    skipped = [item if item.is_failure else _without_advice(item) for item in skipped]
    return Upload(tuple(_named_apart(series)), _summarised(skipped), scratch, mask)


def _all_series(found: Survey) -> tuple[list[Series], list[Skipped]]:
    scans = dicom_series(found.dicom, found.skipped)
    pictures, skipped = without_extras(found.pictures, found.skipped, scans)
    for frames in found.volumes:
        scans.append(
            Series(frames[0].name, tuple(frames), () if frames[0].is_oriented else (UNORIENTED,))
        )
    loose = picture_series(pictures, found.paged)
    return scans + sorted(loose, key=lambda series: natural_order(series.frames[0].name)), skipped


def _scorable(found: list[Series], skipped: list[Skipped]) -> list[Series]:
    """A scout is skipped inside a study. Sent alone, it is shown and refused."""
    is_alone = len(found) == 1 and not any(item.is_failure for item in skipped)
    kept = []
    for series in found:
        if (cause := series.frames[0].ruled_out) and not is_alone:
            skipped.append(skip_all(series.frames, cause))
            continue
        try:
            check_slice_count(len(series))
            kept.append(series)
        except Unreadable as error:
            skipped.append(error.skipped(series.name))
    return kept


def _decodable(found: list[Series], skipped: list[Skipped]) -> list[Series]:
    """A lone slice that can't be decoded is a bad file, not a series with a hole in it."""

    def checked(series: Series) -> Series | Skipped:
        try:
            if len(series) > 1:
                return series
            task = decode if len(found) == 1 else check_decodes
            return replace(series, decoded=workers.call(task, series.frames[0]))
        except Unreadable as error:
            return error.skipped(series.name)

    results = list(workers.map_ahead(checked, found))
    skipped += [result for result in results if isinstance(result, Skipped)]
    return [result for result in results if isinstance(result, Series)]


def _named_apart(found: list[Series]) -> Iterator[Series]:
    counts, seen = Counter(series.name for series in found), Counter[str]()
    for series in found:
        seen[series.name] += 1
        suffix = f" ({seen[series.name]} of {counts[series.name]})" * (counts[series.name] > 1)
        yield replace(series, name=series.name + suffix)


def _without_advice(item: Skipped) -> Skipped:
    """Someone whose study was read need not be told what to send."""
    cause = item.cause
    for advice in (SEND_AXIAL, SEND_CD, WHAT_IS_READ):
        cause = cause.replace(f" {advice}", "")
    return replace(item, cause=cause)


def _summarised(skipped: list[Skipped]) -> tuple[Skipped, ...]:
    """Every failure by name, but a viewer's hundreds of files in a line or two."""
    lines = [item for item in skipped if item.is_failure]
    harmless = (item for item in skipped if not item.is_failure)
    for alike in grouped(harmless, lambda item: item.cause):
        lines += alike if len(alike) <= MAX_LISTED else [skip_all(alike, alike[0].cause)]
    return tuple(lines)


def _nothing_to_score(skipped: tuple[Skipped, ...]) -> NothingToScore:
    reasons = [item.reason for item in skipped[:MAX_LISTED]]
    if len(skipped) > MAX_LISTED:
        reasons.append(f"{len(skipped) - MAX_LISTED:,} more were skipped.")
    if len(skipped) != 1:
        reasons.insert(0, "No axial CT slice was found." if skipped else "No files were found.")
    return NothingToScore(" ".join(reasons), skipped)
