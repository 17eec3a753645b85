"""A training run small enough for tests. It starts from the built-in bundle: no download."""

import subprocess
import sys
from pathlib import Path

from covfuse.scans.phantom import phantom_slice

ROOT = Path(__file__).parents[4]


def write_class_folders(folder):
    for seed in range(1, 13):
        diseased = seed % 2 == 1
        patient = folder / ("COVID" if diseased else "non-COVID") / f"patient {seed}"
        patient.mkdir(parents=True)
        for position_mm in (-20, 25):
            phantom = phantom_slice(diseased=diseased, seed=seed, position_mm=position_mm, size=320)
            phantom.picture().save(patient / f"at {position_mm}.png")
    return folder


def tiny_arguments(data, out, *more):
    small = ["--steps", 4, "--batch-size", 2, "--start-from", ROOT / "weights", "--name", "tiny"]
    return [
        str(each) for each in (data, "--out", out, "--cache", out.parent / "cache", *small, *more)
    ]


def train_tiny(data, out, *more, launcher=("-m", "train")):
    command = [sys.executable, *launcher, *tiny_arguments(data, out, *more)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900)
