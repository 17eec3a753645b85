"""Scoring on ZeroGPU, where a GPU is lent for seconds at a time, against a visitor's daily quota.

Borrowing it takes longer than scoring a few slices, so only the bulk of a series goes there.
The server's own process never scores: ZeroGPU forks it for each loan, and CUDA can't start in the
fork of a process that has taken a gradient, even on the CPU.
"""

import logging
import multiprocessing
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from itertools import islice

from covfuse.model.bundle.files import load_bundle
from covfuse.model.bundle.locate import BundleLocation
from covfuse.model.engines.parts import Engine
from covfuse.model.model import Model
from covfuse.model.prediction import Prediction
from covfuse.scans.slice import Slice

FIRST_ON_CPU = 8
"""So that results start at once."""
SMALLEST_LOAN = 32
LARGEST_LOAN = 256
LARGEST_LOAN_PX = LARGEST_LOAN * 512 * 512
LOAN_S = 30

logger = logging.getLogger(__name__)


class ZeroGpuModel(Model):
    def __init__(self, location: BundleLocation, gpu_decorator: Callable) -> None:
        super().__init__(*load_bundle(location.folder), location, "torch")
        self._on_gpu = gpu_decorator(duration=LOAN_S)(_score)
        self._cpu = self._start_cpu_process()

    def predict_slices(
        self, scans: Iterable[Slice], chest_turns: int | None = None
    ) -> Iterator[Prediction]:
        remaining, on_cpu = iter(scans), partial(self._on_cpu, chest_turns)
        yield from map(on_cpu, islice(remaining, FIRST_ON_CPU))
        while len(loan := _next_loan(remaining)) >= SMALLEST_LOAN:
            try:
                predictions = self._on_gpu(self.location, "cuda", loan, chest_turns)
            except Exception as error:  # Out of quota, no GPU free, or the loan was cut short.
                logger.warning("No GPU (%s). The CPU scores the rest of this series.", error)
                break
            yield from predictions
        yield from map(on_cpu, loan)
        yield from map(on_cpu, remaining)

    def _on_cpu(self, chest_turns: int | None, scan: Slice) -> Prediction:
        try:
            task = self._cpu.submit(_score, self.location, "openvino", [scan], chest_turns)
            return task.result()[0]
        except BrokenProcessPool:
            self._cpu = self._start_cpu_process()
            raise

    def _start_cpu_process(self) -> ProcessPoolExecutor:
        process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        process.submit(_score, self.location, "openvino", []).result()
        return process


def _next_loan(scans: Iterator[Slice]) -> list[Slice]:
    loan, pixels = [], 0
    for scan in islice(scans, LARGEST_LOAN):
        loan.append(scan)
        pixels += scan.pixels.size
        if pixels >= LARGEST_LOAN_PX:
            break
    return loan


def _score(
    location: BundleLocation, engine: Engine, scans: list[Slice], chest_turns: int | None = None
) -> list[Prediction]:
    return list(_open(location, engine).predict_slices(scans, chest_turns))


_open = cache(Model.open)
