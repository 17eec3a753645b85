"""How much of the lungs a series lets the model see, and what it may have missed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from covfuse.model.prediction import Prediction
from covfuse.scans.series import Series

TIP_SHARE = 0.2
"""Below this share of its largest cross-section, the lung is at its apex or base."""
TAPER_SHARE, TAPER_SHARE_PER_MM = 0.3, 0.03
"""The most that a lung's tip shrinks in one step. Past it, the rest may be airless."""
TYPICAL_LUNG_MM = 240
"""Assumed where the files give no positions."""
SHORTEST_LUNG_MM = 120
WIDEST_STEP_MM = 12
GAP_STEPS = 1.5
SMALLER_LUNG_SHARE = 0.2
"""Of both lungs' volume. The left lung normally has a little under half."""
MASK_SHAPE = (128, 128)
"""Enough to see where the lungs lie in the image."""
CUT_SHARE = 0.2
"""The lungs are cut off where the image's edge runs along this share of their height."""


@dataclass(frozen=True, eq=False)
class Cover:
    """Arrays have one value for each slice of the series."""

    votes: np.ndarray
    """bool: scored, and part of the chest. Bowel gas taken for lung is not."""
    depth_mm: np.ndarray
    """From the first slice, always rising."""
    height_mm: np.ndarray
    """How much of the body's length each slice stands for."""
    lung_px: np.ndarray
    """Columns for the right and the left lung."""
    is_whole: bool
    """The series reaches past both ends of the lungs."""
    doubts: tuple[str, ...]
    """Each is a reason why the series can't be called clear."""

    @property
    def lung_volume(self) -> np.ndarray:
        """Right and left, in pixels x mm. Zero for a slice that doesn't vote."""
        return self.lung_px * (self.height_mm * self.votes)[:, None]


def measure_cover(series: Series, predictions: Sequence[Prediction]) -> Cover:
    """At least one slice must have been scored."""
    scored = np.array([prediction.p_covid is not None for prediction in predictions])
    lung_px = np.array(
        [
            [lung.total_px if lung else 0 for lung in (each.right_lung, each.left_lung)]
            for each in predictions
        ],
        float,
    )
    share = lung_px.sum(axis=1) / lung_px.sum(axis=1).max()
    # An unscored slice between two scored ones is taken to hold as much lung as they suggest.
    expected = np.interp(range(len(series)), np.flatnonzero(scored), share[scored], 0, 0)
    top, bottom = np.flatnonzero(expected >= TIP_SHARE)[[0, -1]]
    run = np.cumsum(~scored)  # the same for slices with no unscored one between them
    votes = scored & (run >= run[top]) & (run <= run[bottom])

    depth_mm = _depths_mm(series, top, bottom)
    steps_mm = np.diff(depth_mm)
    usual_mm = _usual_steps(steps_mm)
    is_gap = gaps(depth_mm)
    filled = np.where(is_gap, usual_mm, steps_mm)
    sides = np.pad(filled, 1, "edge") if len(filled) else np.ones(2)
    height_mm = (sides[:-1] + sides[1:]) / 2

    chest = np.arange(top, bottom + 1)
    # A slice that failed to decode just past a tip may have held more lung.
    beyond = [i for i in (top - 1, bottom + 1) if 0 <= i < len(series)]
    failed = [i for i in beyond if predictions[i].refusal_detail]
    doubts = [
        *_missing([int(i) for i in np.flatnonzero(is_gap) if top - 1 <= i <= bottom]),
        *_partial(series, expected, height_mm, top, bottom),
        *_holes(sorted([*chest[share[chest] < TIP_SHARE / 2], *failed])),
        *_one_sided(lung_px[votes].sum(axis=0), series),
        *_cut_off(series, predictions[int(share.argmax())]),
    ]
    is_whole = top > 0 and bottom < len(series) - 1
    if is_whole and height_mm[chest].max() > WIDEST_STEP_MM:
        doubts.append(
            f"Only {len(chest)} slices cross the lungs, so a lesion could lie between them."
        )
    return Cover(votes, depth_mm, height_mm, lung_px, bool(is_whole), tuple(doubts))


def depths(series: Series) -> np.ndarray:
    """From the first slice, always rising: in millimetres, or else by the files' numbers."""
    if positions := series.positions_mm:
        return positions[0] - np.array(positions)
    numbers = np.array([frame.order or 0 for frame in series.frames], float)
    if (np.diff(numbers) <= 0).any():
        numbers = np.arange(len(series), dtype=float)
    return numbers - numbers[0]


def gaps(depths: np.ndarray) -> np.ndarray:
    """For each step from a slice to the next, whether slices are missing in it."""
    steps = np.diff(depths)
    return steps > GAP_STEPS * _usual_steps(steps)


def _depths_mm(series: Series, top: int, bottom: int) -> np.ndarray:
    along = depths(series)
    if series.positions_mm:
        return along
    step = np.median(np.diff(along)) if len(series) > 1 else 1
    return along * TYPICAL_LUNG_MM / (along[bottom] - along[top] + step)


def _usual_steps(steps_mm: np.ndarray) -> np.ndarray:
    """The median of each step and its neighbours, as thickness can change midway."""
    if not len(steps_mm):
        return steps_mm
    return np.median(sliding_window_view(np.pad(steps_mm, 2, "reflect"), 5), axis=1)


def _partial(
    series: Series, share: np.ndarray, height_mm: np.ndarray, top: int, bottom: int
) -> Iterator[str]:
    is_open = top == 0, bottom == len(series) - 1
    if any(is_open):
        where = {(True, False): "starts", (False, True): "ends"}.get(is_open, "starts and ends")
        yield f"The series covers only part of the lungs: it {where} inside them."
    for tip, beyond in ((top, top - 1), (bottom, bottom + 1)):
        most = TAPER_SHARE + TAPER_SHARE_PER_MM * height_mm[tip]
        if 0 <= beyond < len(series) and share[tip] - share[beyond] > most:
            yield (
                f"The aerated lung stops abruptly at slice {tip + 1}. "
                "The slices past it may show white-out lung, and were not scored."
            )
    length_mm = height_mm[top : bottom + 1].sum()
    if length_mm < SHORTEST_LUNG_MM and not any(is_open):
        yield f"Aerated lung was found over only {length_mm:.0f} mm, less than an adult's lungs."


def _missing(after: Sequence[int]) -> Iterator[str]:
    if after:
        yield f"The series has gaps in the chest: slices are missing after {name_slices(after)}."


def _holes(indexes: Sequence[int]) -> Iterator[str]:
    if indexes:
        yield (
            f"Inside the chest, no lung could be scored on {name_slices(indexes)}. "
            "The lung there may be white-out, or the images damaged."
        )


def _one_sided(lung_px: np.ndarray, series: Series) -> Iterator[str]:
    if lung_px.min() >= SMALLER_LUNG_SHARE * lung_px.sum():
        return
    lungs = "the lung on the image's left", "the lung on the image's right"
    if series.frames[0].is_oriented:
        lungs = "the right lung", "the left lung"
    lung = "one lung" if series.geometry_doubt else lungs[lung_px.argmin()]
    yield f"Little of {lung} was found. It may be white-out, collapsed or removed."


def _cut_off(series: Series, widest: Prediction) -> Iterator[str]:
    if widest.heat is None:
        return
    lung = np.rot90(widest.heat.lung_mask(MASK_SHAPE), widest.quarter_turns)
    is_edge = np.ones(MASK_SHAPE, bool)
    is_edge[:, 2:-2] = False
    if series.frames[0].format == "dicom":  # a scanner fills only the circle inside the square
        down, across = np.ogrid[-1 : 1 : MASK_SHAPE[0] * 1j, -1 : 1 : MASK_SHAPE[1] * 1j]
        is_edge |= np.hypot(down, across) > 0.97
    if (lung & is_edge).any(axis=1).sum() > CUT_SHARE * lung.any(axis=1).sum():
        yield "The field of view cuts the lungs off at the sides, where COVID most often lies."


def name_slices(indexes: Sequence[int]) -> str:
    """Such as "slices 4, 9 to 12", counted from 1 as the viewer does."""
    numbers = np.add(indexes, 1)
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    listed = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    text = ", ".join(listed[:5]) + " and others" * (len(listed) > 5)
    return f"slice{'s' * (len(indexes) > 1)} {text}"
