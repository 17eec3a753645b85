"""Sorts DICOM frames into series. Patients are never merged, whatever their UIDs say."""

import filecmp
import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import median

from covfuse.scans.discovery.groups import grouped, skip_all
from covfuse.scans.discovery.listing import natural_order
from covfuse.scans.entry import Skipped
from covfuse.scans.formats.dicom.frame import DicomFrame, Likelihood
from covfuse.scans.series import Series

Group = list[DicomFrame]

MIN_SLICES_TO_JOIN = 5
NO_POSITIONS = (
    "The files don't say where each slice lies, so they are in the order of their numbers."
)


def dicom_series(items: Iterable[DicomFrame], skipped: list[Skipped]) -> list[Series]:
    """Study by study, the likeliest chest series first. What is left out goes to `skipped`."""
    groups = _join_scattered(grouped(items, _series_key))
    groups = [part for group in groups for part in _passes(group, skipped)]
    chosen = []
    for study in grouped(groups, lambda group: (group[0].patient, group[0].study_uid)):
        study.sort(key=lambda group: (group[0].likelihood, -len(group)))
        axial = [group for group in study if not group[0].frame.ruled_out]
        best = max([Likelihood.UNKNOWN, *(group[0].likelihood for group in axial[:1])])
        for group in study:
            if group[0].frame.ruled_out or group[0].likelihood <= best:
                chosen.append(_series(group))
            else:
                is_capture = group[0].likelihood is Likelihood.SCREEN_CAPTURE
                what = "a screen capture" if is_capture else "not of the chest, by its header"
                cause = f"is {what}. Send it alone to have it looked at."
                skipped.append(skip_all([item.frame for item in group], cause))
    return chosen


def _folder(item: DicomFrame) -> str:
    return posixpath.dirname(item.frame.name)


def _place(item: DicomFrame) -> float | None:
    position = item.frame.position_mm
    return None if position is None else round(position, 2)


def _geometry_key(item: DicomFrame) -> tuple:
    frame = item.frame
    layout = frame.shape, frame.spacing_mm, item.plane, frame.position_mm is None
    return item.patient, item.series_number, frame.ruled_out, layout


def _series_key(item: DicomFrame) -> tuple:
    if item.frame.ruled_out:  # the views of a scout or a rendering differ in geometry
        return item.patient, item.study_uid, item.series_uid, item.frame.ruled_out, item.frame.shape
    stand_in = item.series_uid or (_folder(item), item.reconstruction)
    return _geometry_key(item), item.study_uid, stand_in


def _join_scattered(groups: list[Group]) -> list[Group]:
    """Some anonymisers give each file its own UIDs. Even spacing shows that they are one scan."""
    joined = [group for group in groups if len(group) > 1]
    lone = (group[0] for group in groups if len(group) == 1)
    for alike in grouped(lone, lambda i: (_geometry_key(i), _folder(i), i.reconstruction)):
        places = sorted(place for item in alike if (place := _place(item)) is not None)
        steps = [after - before for before, after in pairwise(places)]
        if len(places) >= MIN_SLICES_TO_JOIN and min(steps) > 0:
            usual = median(steps)
            if sum(abs(step - usual) < 0.05 * usual for step in steps) >= 0.75 * len(steps):
                joined.append(alike)
                continue
        joined += [[item] for item in alike]
    return joined


def _passes(group: Group, skipped: list[Skipped]) -> list[Group]:
    """Splits a group that passes through one place twice, as breathing in and out does."""
    if group[0].frame.ruled_out:
        return [group]
    group = list(_without_copies(group, skipped))
    if len({*map(_place, group)}) == 1 and not _repeats(group, by_order=True):
        if len(group) > 1:  # an anonymiser has blanked the positions
            group = [replace(i, frame=replace(i.frame, position_mm=None)) for i in group]
        return [group]
    if not _repeats(group):
        return [group]
    for key in (_folder, lambda item: item.frame.number is not None and item.frame.path):
        if len(parts := grouped(group, key)) > 1:
            return [each for part in parts for each in _passes(part, skipped)]
    acquisitions = grouped(group, lambda item: item.acquisition)
    is_overlap = _repeats(group) < len(group) / 4  # where the table's steps meet
    if not is_overlap and not any(map(_repeats, acquisitions)):
        return acquisitions
    visits: Counter[object] = Counter()

    def visit(item: DicomFrame) -> int:
        visits[_spot(item)] += 1
        return visits[_spot(item)]

    first, *later = grouped(sorted(group, key=_recorded_order), visit)
    if not is_overlap:
        return [first, *later]
    cause = "lies at the same place as another slice of its series, which is used."
    skipped.append(skip_all([item.frame for part in later for item in part], cause))
    return [first]


def _spot(item: DicomFrame, by_order: bool = False) -> object:
    """Equal for two frames that can't both belong to one pass."""
    place = None if by_order else _place(item)
    if place is not None:
        return place
    return item.frame.path if item.frame.order is None else item.frame.order


def _repeats(group: Group, by_order: bool = False) -> int:
    return len(group) - len({_spot(item, by_order) for item in group})


def _without_copies(group: Group, skipped: list[Skipped]) -> Iterator[DicomFrame]:
    copies = []
    spots = grouped(group, lambda item: (_place(item), item.frame.order))
    # An anonymiser may give one UID to all files.
    uses = Counter(first.instance_uid for first, *_ in spots if not first.frame.number)
    for first, *others in spots:
        yield first
        is_placed = _place(first) is not None or first.frame.order is not None
        for other in others:
            uid = other.instance_uid
            has_same_uid = is_placed and uid and uid == first.instance_uid and uses[uid] == 1
            if has_same_uid or filecmp.cmp(first.frame.path, other.frame.path, shallow=False):
                copies.append(other.frame)
            else:
                yield other
    if copies:
        skipped.append(skip_all(copies, "is a copy of a slice that is already in the upload."))


def _recorded_order(item: DicomFrame) -> tuple:
    return item.frame.order or 0, natural_order(item.frame.name)


def _series(group: Group) -> Series:
    frames = [item.frame for item in sorted(group, key=_recorded_order)]
    frames.sort(key=lambda frame: -(frame.position_mm or 0))
    files = list(dict.fromkeys(frame.name for frame in frames))
    name = posixpath.commonpath(files) or f"{files[0]} and {len(files) - 1:,} more"
    if len(files) > 1 and group[0].series_number is not None:
        name += f", series {group[0].series_number}"
    is_unplaced = len(frames) > 1 and frames[0].position_mm is None
    return Series(name, tuple(frames), (NO_POSITIONS,) if is_unplaced else ())
