"""The stopwatch that the benchmarks share."""

import statistics
import time
from collections.abc import Callable


def seconds(job: Callable[..., object], *arguments: object, repeats: int = 1) -> float:
    """The median wall time of `job(*arguments)`."""
    timings = []
    for _ in range(repeats):
        started = time.perf_counter()
        job(*arguments)
        timings.append(time.perf_counter() - started)
    return statistics.median(timings)
