"""Sorts DICOM frames into series. Patients are never merged, whatever their UIDs say."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import median

import numpy as np

from covfuse.scans.discovery.copies import without_copies
from covfuse.scans.discovery.groups import grouped, skip_all
from covfuse.scans.discovery.listing import natural_order
from covfuse.scans.entry import Skipped
from covfuse.scans.frame import DicomFrame, GeometryDoubt, Likelihood, is_made_up
from covfuse.scans.series import Series

Group = list[DicomFrame]

MIN_SLICES_TO_JOIN = 5
SPACING_TOLERANCE = 0.01
"""As a share. Programs round one value differently from file to file."""
COSINE_TOLERANCE = 0.05
SAME_PLACE_SHARE = 0.25
"""Of the steps on both sides. Two slices closer than this lie at one place."""
COPY = "is a copy of a slice that is already in the upload."
NO_POSITIONS = (
    "The files don't say where each slice lies, so they are in the order of their numbers."
)


def dicom_series(items: Iterable[DicomFrame], skipped: list[Skipped]) -> list[Series]:
    """Study by study, the likeliest chest series first. What is left out goes to `skipped`."""
    groups = _join_scattered(list(_by_geometry(grouped(items, _series_key))))
    groups = [part for group in groups for part in _passes(group, skipped)]
    chosen = []
    for study in grouped(groups, lambda group: (group[0].patient, group[0].study_uid)):
        study.sort(key=lambda group: (group[0].likelihood, -len(group)))
        axial = [group for group in study if not group[0].frame.ruled_out]
        best = max([Likelihood.UNKNOWN, *(group[0].likelihood for group in axial[:1])])
        for group in study:
            if group[0].frame.ruled_out or group[0].likelihood <= best:
                chosen.append(_in_order(group))
            else:
                is_capture = group[0].likelihood is Likelihood.SCREEN_CAPTURE
                what = "a screen capture" if is_capture else "not of the chest, by its header"
                cause = f"is {what}. Send it alone to have it looked at."
                skipped.append(skip_all([item.frame for item in group], cause))
    originals, copies = without_copies(chosen, _layout)
    skipped += [skip_all([item.frame for item in group], COPY) for group in copies]
    return [_series(group) for group in originals]


def _folder(item: DicomFrame) -> str:
    return posixpath.dirname(item.frame.name)


def _place(item: DicomFrame) -> float | None:
    position = item.frame.position_mm
    return None if position is None else round(position, 2)


def _layout(group: Group) -> tuple:
    return group[0].patient, tuple((_place(item), item.frame.number) for item in group)


def _kind_key(item: DicomFrame) -> tuple:
    frame = item.frame
    layout = frame.shape, frame.spacing_mm is None, frame.position_mm is None
    return item.patient, item.series_number, frame.ruled_out, layout


def _by_geometry(groups: Iterable[Group]) -> Iterator[Group]:
    """Splits each group into frames of about one spacing and plane."""
    for group in groups:
        parts: list[Group] = []
        for exact in grouped(group, lambda item: (item.frame.spacing_mm, item.cosines)):
            if alike := next((part for part in parts if _lie_alike(part[0], exact[0])), None):
                alike += exact
            else:
                parts.append(exact)
        yield from parts


def _lie_alike(one: DicomFrame, other: DicomFrame) -> bool:
    if one.frame.ruled_out:  # the views of a scout or a rendering differ in geometry
        return True
    spacings = zip(one.frame.spacing_mm or (), other.frame.spacing_mm or (), strict=True)
    return all(abs(a - b) <= SPACING_TOLERANCE * a for a, b in spacings) and all(
        abs(a - b) <= COSINE_TOLERANCE for a, b in zip(one.cosines, other.cosines, strict=True)
    )


def _series_key(item: DicomFrame) -> tuple:
    if item.frame.ruled_out:
        return item.patient, item.study_uid, item.series_uid, item.frame.ruled_out, item.frame.shape
    stand_in = item.series_uid or (_folder(item), item.reconstruction)
    return _kind_key(item), item.study_uid, stand_in


def _join_scattered(groups: list[Group]) -> list[Group]:
    """Some anonymisers give each file its own UIDs. Even spacing shows that they are one scan."""
    joined = [group for group in groups if len(group) > 1]
    lone = (group[0] for group in groups if len(group) == 1)
    for alike in _by_geometry(
        grouped(lone, lambda i: (_kind_key(i), _folder(i), i.reconstruction))
    ):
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
    originals, copies = without_copies([[item] for item in group], _slot)
    group = [item for (item,) in originals]
    if copies:
        skipped.append(skip_all([item.frame for (item,) in copies], COPY))
    if len({*map(_place, group)}) == 1 and not _repeats(group, by_order=True):
        if len(group) > 1:  # an anonymiser has blanked the positions
            group = [replace(i, frame=replace(i.frame, position_mm=None)) for i in group]
        return [group]
    acquisitions = grouped(group, lambda item: item.acquisition)
    if _cover_one_stretch(acquisitions):
        return [each for part in acquisitions for each in _passes(part, skipped)]
    if not _repeats(group):
        return [group]
    for key in (_folder, lambda item: item.frame.number is not None and item.frame.path):
        if len(parts := grouped(group, key)) > 1:
            return [each for part in parts for each in _passes(part, skipped)]
    is_overlap = _repeats(group) < len(group) / 4  # where the table's steps meet
    if not is_overlap and not any(map(_repeats, acquisitions)):
        return acquisitions
    group = sorted(group, key=_recorded_order)
    visits: Counter[object] = Counter()
    passes: dict[int, Group] = {}
    for item, spot in zip(group, _spots(group), strict=True):
        visits[spot] += 1
        passes.setdefault(visits[spot], []).append(item)
    first, *later = passes.values()
    if not is_overlap:
        return [first, *later]
    cause = "lies at the same place as another slice of its series, which is used."
    skipped.append(skip_all([item.frame for part in later for item in part], cause))
    return [first]


def _slot(alone: Group) -> tuple:
    """Equal for a frame and its copy, which may have another UID and instance number."""
    (item,) = alone
    place = _place(item)
    return place, item.frame.order if place is None else item.acquisition, item.frame.number


def _cover_one_stretch(acquisitions: list[Group]) -> bool:
    """Whether two are over the same part of the body, and not steps of the table in a row."""
    places = ([p for item in part if (p := _place(item)) is not None] for part in acquisitions)
    stretches = sorted((min(each), max(each)) for each in places if len(each) >= MIN_SLICES_TO_JOIN)
    return any(
        min(end, next_end) - next_start > 0.5 * min(end - start, next_end - next_start)
        for (start, end), (next_start, next_end) in pairwise(stretches)
    )


def _spots(group: Group, by_order: bool = False) -> list[object]:
    """One for each frame, equal for two that can't both belong to one pass."""
    if by_order or _place(group[0]) is None:
        return [i.frame.path if i.frame.order is None else i.frame.order for i in group]
    places, spots = np.unique([_place(item) or 0 for item in group], return_inverse=True)
    steps = np.diff(places)
    beside = np.pad(steps, 1, constant_values=np.inf)
    is_tiny = steps < SAME_PLACE_SHARE * np.minimum(beside[:-2], beside[2:])
    # In a second pass it is the rule. Once or twice, it is a pair of slices between gaps.
    if is_tiny.sum() >= max(len(steps) / 4, MIN_SLICES_TO_JOIN):
        spots = np.cumsum([0, *~is_tiny])[spots]
    return spots.tolist()


def _repeats(group: Group, by_order: bool = False) -> int:
    return len(group) - len(set(_spots(group, by_order)))


def _recorded_order(item: DicomFrame) -> tuple:
    return item.frame.order or 0, natural_order(item.frame.name)


def _in_order(group: Group) -> Group:
    return sorted(group, key=lambda item: (-(item.frame.position_mm or 0), _recorded_order(item)))


def _is_made_up(group: Group) -> bool:
    first, last = group[0].frame, group[-1].frame
    if first.spacing_mm is None or first.ruled_out:
        return False
    length_mm = (first.position_mm or 0) - (last.position_mm or 0)
    step_mm = [length_mm / (len(group) - 1)] if length_mm else []
    return is_made_up([*first.spacing_mm, *step_mm], group[0].corner_mm or (0, 0))


def _series(group: Group) -> Series:
    frames = [item.frame for item in group]
    is_unplaced = len(frames) > 1 and frames[0].position_mm is None
    if _is_made_up(group):
        frames = [frame.doubted(GeometryDoubt.MADE_UP) for frame in frames]
    files = list(dict.fromkeys(frame.name for frame in frames))
    name = posixpath.commonpath(files) or f"{files[0]} and {len(files) - 1:,} more"
    if len(files) > 1 and group[0].series_number is not None:
        name += f", series {group[0].series_number}"
    patient = group[0].patient if group[0].patient.id or group[0].patient.name else None
    return Series(name, tuple(frames), (NO_POSITIONS,) if is_unplaced else (), patient=patient)
