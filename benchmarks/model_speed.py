"""covfuse against the usual script and batched eager PyTorch, from file to result, in one run.

python -m benchmarks.model_speed SLICE_FOLDER DICOM_SERIES
"""

import argparse
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pydicom
import torch
from PIL import Image

import covfuse
from benchmarks.timing import seconds
from benchmarks.usual import UsualScript, eager_trunks, to_input

BATCH = 16


def median_ms(job: Callable[[Path], object], paths: Sequence[Path]) -> float:
    job(paths[0])
    return 1000 * statistics.median(seconds(job, path) for path in paths)


@torch.no_grad()
def eager_series(paths: Sequence[Path], trunks: list[torch.nn.Module]) -> None:
    for start in range(0, len(paths), BATCH):
        pixels = (pydicom.dcmread(path).pixel_array for path in paths[start : start + BATCH])
        pictures = (Image.fromarray((each.clip(0, 1275) // 5).astype(np.uint8)) for each in pixels)
        batch = torch.stack([to_input(picture.convert("RGB")) for picture in pictures])
        for trunk in trunks:
            trunk(batch).mean((2, 3))


def report(job: str, baseline_ms: float, ours_ms: float) -> None:
    print(f"{job}: {baseline_ms:.0f} ms against {ours_ms:.1f} ms, {baseline_ms / ours_ms:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slices", type=Path, help="a folder of PNG or JPEG slices")
    parser.add_argument("series", type=Path, help="a folder that holds one DICOM series")
    args = parser.parse_args()
    model = covfuse.load()
    cpu = torch.backends.cpu.get_cpu_capability()
    print(f"{cpu}, {torch.get_num_threads()} threads, {model.engine}, int8: {model.is_int8}")

    paths = [p for p in sorted(args.slices.iterdir())[:60] if model.predict(p).verdict != "refused"]
    usual = median_ms(UsualScript(), paths[:10])
    report("One slice with both maps", usual, median_ms(lambda p: model.predict(p).maps, paths))

    files, trunks = sorted(args.series.iterdir()), eager_trunks()
    eager_series(files[:BATCH], trunks)
    eager = 1000 * seconds(eager_series, files[: 3 * BATCH], trunks) / len(files[: 3 * BATCH])
    model.predict_series(files[:BATCH])  # the same warm-up as the baseline's
    started = time.perf_counter()
    [series] = model.predict_series(args.series)
    ours = 1000 * (time.perf_counter() - started) / len(series.slices)
    scored = sum(each.p_covid is not None for each in series.slices)
    report(f"A series, per slice ({scored} of {len(series.slices)} hold lung)", eager, ours)


if __name__ == "__main__":
    main()
