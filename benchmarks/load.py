"""Many clients on /predict at once: python -m benchmarks.load

Exits with 1 if a request fails or gets another client's answer.
"""

import argparse
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks.phantom_series import write_series
from benchmarks.running_app import ApiClient, running_app
from covfuse.scans.phantom import phantom_slice

ROUNDS = 10
SERIES_AT_ONCE = 4
SAME_ANSWER = 1e-6


class Caller:
    """A client with a scan of its own, and the answer that it got from the idle server."""

    def __init__(self, url: str, scan: Path) -> None:
        self._client, self._scan = ApiClient(url), scan
        self.expected = self.ask()

    def ask(self) -> float:
        return self._client.predict(self._scan)["p_covid"]

    def timed(self, times: int) -> list[float]:
        seconds = []
        for _ in range(times):
            started = time.perf_counter()
            answer = self.ask()
            seconds.append(time.perf_counter() - started)
            if abs(answer - self.expected) > SAME_ANSWER:
                sys.exit(f"{self._scan} got {answer}, not {self.expected}.")
        return seconds


def footprint(server: psutil.Process, temp: Path) -> str:
    memory = sum(each.memory_info().rss for each in [server, *server.children(recursive=True)])
    files = [path for path in temp.rglob("*") if path.is_file()]
    disk = sum(path.stat().st_size for path in files)
    return f"{memory / 2**20:.0f} MB with workers, {len(files)} files of {disk / 2**20:.1f} MB"


def latency(seconds: list[float]) -> str:
    return f"median {1000 * statistics.median(seconds):.0f} ms, worst {1000 * max(seconds):.0f} ms"


def callers_with_own_scans(url: str, folder: Path, count: int) -> list[Caller]:
    callers: list[Caller] = []
    for seed in range(10 * count):
        scan = folder / str(seed) / "slice.png"
        scan.parent.mkdir()
        phantom_slice(diseased=seed % 2 == 1, seed=seed).picture().save(scan)
        caller = Caller(url, scan)
        # A mix-up shows only between answers that differ.
        if caller.expected is not None and all(
            abs(caller.expected - other.expected) > 10 * SAME_ANSWER for other in callers
        ):
            callers.append(caller)
        if len(callers) == count:
            return callers
    sys.exit("The model gives too few different answers to tell the clients apart.")


def beside_long_series(url: str, caller: Caller, series: Path) -> None:
    print(f"One slice, idle server: {latency(caller.timed(10))}")
    with ThreadPoolExecutor(SERIES_AT_ONCE) as threads:
        jobs = [threads.submit(ApiClient(url).predict, series) for _ in range(SERIES_AT_ONCE)]
        seconds = caller.timed(1)
        while not all(job.done() for job in jobs):
            seconds += caller.timed(1)
    slices = [len(job.result()["slices"]) for job in jobs]
    print(f"One slice, beside series of {slices} slices: {latency(seconds)} ({len(seconds)} calls)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--requests", type=int, default=5000)
    parser.add_argument("--series-slices", type=int, default=133)
    args = parser.parse_args()
    each_round = max(args.requests // (args.clients * ROUNDS), 1)
    started = time.perf_counter()
    with (
        tempfile.TemporaryDirectory() as name,
        running_app(temp := Path(name, "temp")) as (url, server),
    ):
        print(f"Started in {time.perf_counter() - started:.1f} s: {footprint(server, temp)}")
        callers = callers_with_own_scans(url, Path(name), args.clients)
        with ThreadPoolExecutor(args.clients) as threads:
            for number in range(1, ROUNDS + 1):
                started = time.perf_counter()
                timings = threads.map(lambda caller: caller.timed(each_round), callers)
                seconds = [each for timing in timings for each in timing]
                rate = len(seconds) / (time.perf_counter() - started)
                print(
                    f"{number * len(seconds):5} requests, {rate:.1f} a second, "
                    f"{latency(seconds)}: {footprint(server, temp)}"
                )
        series = write_series(Path(name, "series.nii"), args.series_slices)
        beside_long_series(url, callers[0], series)


if __name__ == "__main__":
    main()
