"""Runs the model over whole series."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from covfuse.model.prediction import Prediction
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.model.series_rule import judge_series
from covfuse.scans.entry import Skipped
from covfuse.scans.series import Series
from covfuse.scans.slice import Slice
from covfuse.scans.upload import UploadSource, read_upload

if TYPE_CHECKING:
    from covfuse.model.model import Model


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


def stream_series(model: Model, series: Series) -> Generator[SliceResult]:
    """Each slice with its prediction, from the head down. Close the generator to cancel."""
    # Not itertools.tee, which frees its buffer only in blocks of 57 slices.
    waiting: deque[Slice] = deque()

    def remembered(scans: Iterator[Slice]) -> Iterator[Slice]:
        for scan in scans:
            waiting.append(scan)
            yield scan

    with closing(series.slices()) as scans:
        for index, prediction in enumerate(model.predict_slices(remembered(scans))):
            yield SliceResult(index, waiting.popleft(), prediction)


def _predict_one(model: Model, series: Series) -> SeriesPrediction:
    predictions = [result.prediction for result in stream_series(model, series)]
    return judge_series(series, predictions, model.info.thresholds)


def predict_series(model: Model, source: UploadSource) -> UploadPrediction:
    """A result for every series in a folder, archive, volume or list of files."""
    upload = read_upload(source)
    return UploadPrediction((_predict_one(model, s) for s in upload.series), upload.skipped)
