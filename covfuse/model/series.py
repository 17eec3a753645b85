"""Runs the model over whole series."""

from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Protocol

from covfuse.model.bundle.schema import BundleInfo
from covfuse.model.prediction import Prediction
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.model.series_rule import judge_series
from covfuse.scans.entry import Skipped
from covfuse.scans.series import Series
from covfuse.scans.slice import Slice

GATE_PLACES = (8, 6, 10, 4, 12, 2, 14, 7, 9, 5, 11, 3, 13, 1, 15)
"""Where the gate samples a series, in sixteenths of its length, from the middle outwards."""
GATE_VOTES = 3


class SliceModel(Protocol):
    """What a series needs of `Model`."""

    info: BundleInfo

    def predict_slices(
        self, scans: Iterable[Slice], chest_turns: int | None = None
    ) -> Iterator[Prediction]: ...


@dataclass(frozen=True, eq=False)
class SliceResult:
    index: int
    scan: Slice
    prediction: Prediction


class UploadPrediction(list[SeriesPrediction]):
    """A result for each series in an upload, and what was skipped."""

    def __init__(self, results: Iterable[SeriesPrediction], skipped: tuple[Skipped, ...]) -> None:
        super().__init__(results)
        self.skipped = skipped


def stream_series(model: SliceModel, series: Series) -> Generator[SliceResult]:
    """Each slice with its prediction, from the head down. Close the generator to cancel."""
    # Not itertools.tee, which frees its buffer only in blocks of 57 slices.
    waiting: deque[Slice] = deque()

    def remembered(scans: Iterator[Slice]) -> Iterator[Slice]:
        for scan in scans:
            waiting.append(scan)
            yield scan

    turns = _chest_turns(model, series) if model.info.preprocessing.gates_series_once else None
    with closing(series.slices()) as scans:
        for index, prediction in enumerate(model.predict_slices(remembered(scans), turns)):
            yield SliceResult(index, waiting.popleft(), prediction)


def _chest_turns(model: SliceModel, series: Series) -> int | None:
    """The quarter turns that set a chest upright, once enough of its slices agree on them.

    None if they don't. Each slice is then judged alone.
    """
    places = dict.fromkeys(place * len(series) // 16 for place in GATE_PLACES)
    if len(places) < GATE_VOTES:
        return None
    votes: Counter[int] = Counter()
    for index in places:
        (prediction,) = model.predict_slices([series.read(index)])
        votes[prediction.quarter_turns] += prediction.p_covid is not None
        if votes[prediction.quarter_turns] == GATE_VOTES:
            return prediction.quarter_turns
    return None


def score_series(
    model: SliceModel, series: Series, on_slice: Callable[[SliceResult], object] | None = None
) -> SeriesPrediction:
    """`on_slice` hears of each slice as it is scored. It cancels by raising an exception."""
    predictions = []
    with closing(stream_series(model, series)) as results:
        for result in results:
            if on_slice:
                on_slice(result)
            predictions.append(result.prediction)
    return judge_series(series, predictions, model.info.thresholds)
