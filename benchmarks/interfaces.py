"""Times files through Python, HTTP and the command: python -m benchmarks.interfaces FILE..."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import covfuse
from benchmarks.running_app import ApiClient, running_app
from benchmarks.timing import seconds


def command(*arguments: object) -> Callable[[], object]:
    line = [sys.executable, "-m", *map(str, arguments)]
    return partial(subprocess.run, line, check=True, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="slices, volumes or ZIP files")
    parser.add_argument("--evaluate", type=Path, metavar="DATA", help="a labelled set to time too")
    args = parser.parse_args()
    model = covfuse.load()
    print(f"covfuse --help: {seconds(command('covfuse', '--help'), repeats=5):.2f} s")
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as name, running_app(Path(name, "temp")) as (url, _):
        print(f"The app starts in {time.perf_counter() - started:.1f} s")
        client = ApiClient(url)
        for path in args.files:
            slices = sum(len(series.slices) for series in model.predict_series(path))
            score, repeats = (model.predict, 9) if slices == 1 else (model.predict_series, 1)
            print(
                f"{path.name}, {slices} slices: "
                f"Python {seconds(score, path, repeats=repeats):.2f} s, "
                f"HTTP {seconds(client.predict, path, repeats=repeats):.2f} s, "
                f"command {seconds(command('covfuse', 'predict', path)):.2f} s"
            )
        if args.evaluate:
            job = command("train", "evaluate", args.evaluate, "--out", Path(name, "report"))
            print(f"Evaluating {args.evaluate.name}: {seconds(job):.1f} s")


if __name__ == "__main__":
    main()
