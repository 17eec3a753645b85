"""Saves which part of a split each slice or study was in."""

from collections.abc import Iterable
from pathlib import Path

from covfuse.reports.csv_file import csv_bytes
from train.data.sample import Sample
from train.data.study import LABELS, Study

SPLIT_FILE = "split.csv"


def write_split(folder: Path, parts: Iterable[tuple[str, Sample | Study]]) -> None:
    """It names files and patients, so it is no part of the bundle that gets pushed."""
    rows = (
        [
            each.name if isinstance(each, Study) else str(each.path),
            *(LABELS[each.is_covid], each.patient, each.source, part),
        ]
        for part, each in parts
    )
    columns = ["file", "label", "patient", "source", "part"]
    (folder / SPLIT_FILE).write_bytes(csv_bytes(columns, rows))
