"""Saves a result's reports. Nothing that exists is overwritten, and nothing is left half done."""

import re
import shutil
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports.panels import key_slices_png
from covfuse.reports.slice_table import slices_csv

if TYPE_CHECKING:
    from covfuse.model.model import Model

MAX_STEM_LENGTH = 60


def save_report(
    kind: str, folder: Path, result: SeriesPrediction, model: "Model"
) -> tuple[Path, str | None]:
    """The new file or folder, and a warning about it."""
    name = result.series.mask(result.name)
    stem = folder / (re.sub(r"[^\w-]+", "_", name)[-MAX_STEM_LENGTH:].strip("_-") or "scan")
    # The libraries for DICOM and PDF are slow to import.
    if kind == "dicom":
        from covfuse.reports.dicom import dicom_files, link_warning

        return _save_folder(stem, dicom_files(result, model.version)), link_warning(result.series)
    if kind == "pdf":
        from covfuse.reports.pdf import report_pdf

        suffix, content = ".pdf", report_pdf(result, model.version, model.info.thresholds)
    elif kind == "csv":
        suffix, content = ".csv", slices_csv(result, model.version)
    else:
        suffix, content = ".png", key_slices_png(result)
    return _save_file(stem, suffix, content), None


def _save_file(stem: Path, suffix: str, content: bytes) -> Path:
    path = _unused(stem, suffix)
    path.touch(exist_ok=False)
    try:
        path.write_bytes(content)
    except BaseException:
        path.unlink()
        raise
    return path


def _save_folder(stem: Path, files: Iterable[tuple[str, bytes]]) -> Path:
    path = _unused(stem, "")
    path.mkdir()
    try:
        for name, content in files:
            (path / name).write_bytes(content)
    except BaseException:
        shutil.rmtree(path)
        raise
    return path


def _unused(stem: Path, suffix: str) -> Path:
    paths = (Path(f"{stem}{f'-{n}' * (n > 1)}{suffix}") for n in count(1))
    return next(path for path in paths if not path.exists())
