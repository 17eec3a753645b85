"""Scores series in the background, where the page can watch and cancel them."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context
from functools import partial
from typing import Literal

from covfuse.errors import InputError
from covfuse.model.model import Model
from covfuse.model.prediction import Prediction
from covfuse.model.series import SliceResult, score_series
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.scans.series import Series

SLICES_AT_ONCE = 4
SERIES_AT_ONCE = 2
# Each piece of news costs a request and a redraw, on the cores that the model needs.
NEWS_EVERY_S = 0.4

State = Literal["waiting", "running", "done", "cancelled", "failed"]


class Scoring:
    """One series on its way to a result. One thread writes it, and any may read it."""

    def __init__(self, series: Series) -> None:
        self.series = series
        self.state: State = "waiting"
        self.predictions: list[Prediction] = []
        self.result: SeriesPrediction | None = None
        self.failure: str | None = None
        self._lock = threading.Lock()
        self._ended = threading.Event()
        self._watchers: set[Callable[[], object]] = set()

    @property
    def is_active(self) -> bool:
        return self.state in ("waiting", "running")

    def begin(self) -> bool:
        """False if it was cancelled meanwhile, or another thread has it."""
        with self._lock:
            if self.state != "waiting":
                return False
            self.state = "running"
            return True

    def end(
        self, state: State, result: SeriesPrediction | None = None, failure: str | None = None
    ) -> None:
        """Only the first ending counts."""
        with self._lock:
            if self.is_active:
                self.result, self.failure, self.state = result, failure, state
        self._ended.set()
        for watcher in self._watchers.copy():
            watcher()

    def wait(self) -> SeriesPrediction | None:
        """Blocks until it has ended."""
        self._ended.wait()
        return self.result

    async def wait_for_news(self, slices_seen: int, timeout_s: float) -> None:
        """Returns at once when the scoring ends, and otherwise lets a few slices gather."""
        ended, deadline = asyncio.Event(), time.monotonic() + timeout_s
        watcher = partial(asyncio.get_running_loop().call_soon_threadsafe, ended.set)
        self._watchers.add(watcher)
        try:
            while self.is_active and time.monotonic() < deadline:
                with suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(ended.wait(), NEWS_EVERY_S)
                if len(self.predictions) > slices_seen:
                    return
        finally:
            self._watchers.discard(watcher)


class Scorer:
    """Gives lone slices a lane of their own, so that they never queue behind a series."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._slice_lane = ThreadPoolExecutor(SLICES_AT_ONCE, "covfuse-slice")
        self._series_lane = ThreadPoolExecutor(SERIES_AT_ONCE, "covfuse-series")

    def submit(self, scoring: Scoring, context: Context) -> Future[None]:
        """ZeroGPU finds whose quota to use in the `context` of a Gradio event."""
        lane = self._slice_lane if len(scoring.series) == 1 else self._series_lane
        return lane.submit(context.copy().run, self._run, scoring)

    def _run(self, scoring: Scoring) -> None:
        def note(result: SliceResult) -> None:
            if not scoring.is_active:
                raise CancelledError
            scoring.predictions.append(result.prediction)

        if not scoring.begin():
            return
        try:
            scoring.end("done", score_series(self.model, scoring.series, note))
        except InputError as error:
            scoring.end("failed", failure=str(error))
        except Exception:
            if scoring.is_active:  # else it was cancelled, and its files may be gone
                logging.getLogger(__name__).exception("Scoring failed")
                scoring.end("failed", failure="Scoring failed on the server. Try again.")
