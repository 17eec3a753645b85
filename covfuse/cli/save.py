"""Saves reports and the table. Nothing is overwritten, and no report is left in part."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from covfuse.errors import InputError
from covfuse.files import atomic_write
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports.csv_file import csv_bytes, csv_lines
from covfuse.reports.naming import Naming, number_in
from covfuse.reports.panels import key_slices_png
from covfuse.reports.scan_table import COLUMNS, table_row
from covfuse.reports.slice_table import slices_csv

if TYPE_CHECKING:
    from covfuse.model.model import Model


class Table:
    """Gains a row as each scan ends, so that a run that is stopped still has its key."""

    def __init__(self, path: Path) -> None:
        self._path, self._has_rows = path, False
        with _or_stop(f"The table can't be saved as {path}"):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(csv_bytes(COLUMNS, []))

    def add(self, cells: dict[str, Any]) -> None:
        with _or_stop(f"The table {self._path} is incomplete"), self._path.open("ab") as file:
            file.write(csv_lines([table_row(cells)]))
        self._has_rows = True

    def drop_if_empty(self) -> None:
        """Or a run that could not start would stand in the way of the next."""
        if not self._has_rows:
            self._path.unlink(missing_ok=True)


def first_free_number(folders: Mapping[str, Path]) -> int:
    """Makes the report folders. Labels go on from an earlier run's, so none names two scans."""
    numbers = [0]
    for folder in folders.values():
        with _or_stop(f"Reports can't be saved in {folder}"):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            numbers += [number_in(path.name) for path in folder.iterdir()]
    return max(numbers) + 1


def save_report(
    kind: str, folder: Path, result: SeriesPrediction, naming: Naming, model: "Model"
) -> tuple[Path, str | None]:
    """The new file or folder, and a warning about it."""
    stem = folder / naming.file_stem(result.name)
    # The libraries for DICOM and PDF are slow to import.
    if kind == "dicom":
        from covfuse.reports.dicom import dicom_files, link_warning

        return _save_folder(stem, dicom_files(result, model.version)), link_warning(result.series)
    if kind == "pdf":
        from covfuse.reports.pdf import report_pdf

        suffix, content = ".pdf", report_pdf(result, model.version, model.info.thresholds, naming)
    elif kind == "csv":
        suffix, content = ".csv", slices_csv(result, model.version, naming)
    else:
        suffix, content = ".png", key_slices_png(result)
    return _save_file(stem, suffix, content), None


@contextmanager
def _or_stop(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{what}: {error.strerror}.") from None


def _save_file(stem: Path, suffix: str, content: bytes) -> Path:
    path = _unused(stem, suffix)
    with atomic_write(path, durable=False) as draft:
        draft.write_bytes(content)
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
