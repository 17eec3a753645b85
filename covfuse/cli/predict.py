"""Works through paths one upload at a time, and goes on past those that fail."""

import json
import os
import posixpath
import signal
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

import covfuse
from covfuse.cli.save import Table, first_free_number, save_report
from covfuse.cli.startup import collection_paused
from covfuse.errors import InputError
from covfuse.model.series import SliceResult, score_series
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports.naming import Naming
from covfuse.reports.records import result_record
from covfuse.reports.scan_table import PatientLabels, result_cells, scan_cells
from covfuse.reports.summary import summarise
from covfuse.reports.wording import CAVEATS, TABLE_IDENTIFIES, percent
from covfuse.scans.discovery.listing import entry_for
from covfuse.scans.discovery.picture_series import Pictures
from covfuse.scans.discovery.studies import split_studies
from covfuse.scans.entry import Entry, Skipped, printable
from covfuse.scans.series import Series
from covfuse.scans.upload import NothingToScore, read_entries

if TYPE_CHECKING:
    from covfuse.model.model import Model


@dataclass(frozen=True)
class Options:
    model: str | None
    revision: str | None
    pictures: Pictures
    as_json: bool
    table: Path | None
    folders: Mapping[str, Path]
    """Where to save each kind of report."""
    with_paths: bool


class Batch:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._numbers = count(first_free_number(options.folders))
        self._table = Table(options.table) if options.table else None
        self._patients = PatientLabels()
        self._results = self._failures = 0

    @cached_property
    def _model(self) -> "Model":
        with collection_paused():
            return covfuse.load(self._options.model, revision=self._options.revision)

    def run(self, paths: Sequence[str]) -> int:
        """The exit status: 1 if anything failed. A refusal is a result, not a failure."""
        _interrupt_when_stopped()
        try:
            for path in tqdm(paths, unit="path", leave=False, disable=len(paths) == 1 or None):
                self._score_path(path)
        finally:
            if self._table:
                self._table.drop_if_empty()
        if self._results and not self._options.as_json:
            _remark(" ".join(CAVEATS))
        if self._table:
            _remark(f"Saved {self._options.table}. {TABLE_IDENTIFIES}")
        if self._failures and self._results + self._failures > 1:
            _remark(f"Results: {self._results:,}. Failures: {self._failures:,}.")
        return 1 if self._failures else 0

    def _score_path(self, path: str) -> None:
        before = self._results + self._failures
        for entries in split_studies(entry_for(path)) if path else ():
            self._score_upload(path, entries)
        if self._results + self._failures == before:
            self._fail(path, f"{printable(path) or 'An empty path'} holds no axial CT slice.")

    def _score_upload(self, given: str, entries: list[Entry]) -> None:
        try:
            upload = read_entries(entries, pictures=self._options.pictures)
        except NothingToScore as nothing:
            self._report_skipped(given, nothing.skipped)
        except InputError as error:
            file = _on_disk(given, posixpath.commonpath([entry.name for entry in entries]))
            self._fail(file, f"{printable(file)}: {error}")
        else:
            with upload:
                self._report_skipped(given, upload.skipped)
                for series in upload.series:
                    self._report(given, self._score(given, series))

    def _score(self, given: str, series: Series) -> SeriesPrediction:
        def note(result: SliceResult) -> None:
            progress.update()
            frame = series.frames[result.index]
            if result.scan.ruled_out and not frame.ruled_out:
                message = f"{_as_typed(given, frame.name)}: {result.scan.ruled_out}"
                self._fail(_on_disk(given, frame.name), message)

        model = self._model
        hidden = len(series) == 1 or None  # None: shown only on a terminal
        with tqdm(None, series.name, len(series), False, unit="slice", disable=hidden) as progress:
            return score_series(model, series, note)

    def _report(self, given: str, result: SeriesPrediction) -> None:
        self._results += 1
        options, version = self._options, self._model.version
        file, name = _on_disk(given, result.series.path), _as_typed(given, result.name)
        naming = Naming(next(self._numbers), options.with_paths)
        patient = self._patients.of(result.series)
        if self._table:
            cells = scan_cells(result.series, naming, patient) | result_cells(result, version)
            self._table.add(cells | {"file": file})
        saved = self._save(file, name, result, naming)
        if options.as_json:
            record = {"file": file, "scan": naming.label, **result_record(result, version)}
            _print(json.dumps(record | ({"saved": saved} if options.folders else {})))
        else:
            _print(_describe(name, result, saved))
        if result.series.is_stacked_by_guess:
            _remark(f"{name}: taken as one scan. To score each picture, add --pictures separate.")

    def _save(self, file: str, name: str, result: SeriesPrediction, naming: Naming) -> list[str]:
        saved = []
        for kind, folder in self._options.folders.items():
            try:
                path, warning = save_report(kind, folder, result, naming, self._model)
            except InputError as error:
                self._fail(file, f"{name}: {error}")
                continue
            except OSError as error:
                self._fail(file, f"{name} could not be saved in {folder}: {error.strerror}.")
                continue
            saved.append(str(path))
            if warning:
                _remark(f"{name}: {warning}")
        return saved

    def _report_skipped(self, given: str, skipped: Iterable[Skipped]) -> None:
        for item in skipped:
            reason = _as_typed(given, item.reason)
            if item.is_failure or "/" not in item.name:  # it was asked for by name
                self._fail(_on_disk(given, item.name), reason)
            else:
                _remark(f"Skipped: {reason}")

    def _fail(self, file: str, message: str) -> None:
        self._failures += 1
        _remark(f"Failed: {message}")
        if self._table:
            self._table.add({"file": file, "error": message})
        if self._options.as_json:
            _print(json.dumps({"file": file, "verdict": None, "p_covid": None, "error": message}))


def _describe(name: str, result: SeriesPrediction, saved: Sequence[str]) -> str:
    summary = summarise(result)
    headline = f"{name}: {summary.verdict}"
    if summary.percents:
        headline += f" (probability of COVID {summary.percents[0]})"
    details = list(summary.remarks)
    if len(result.slices) > 1 and result.key_slices:
        numbers = ", ".join(str(index + 1) for index in result.key_slices)
        outside = sum(each.is_outside_lungs for each in result.slices)
        details.append(
            f"{len(result.slices):,} slices, {outside:,} outside the lungs. Key slices: {numbers}."
        )
    if summary.affected_shares:
        shares = (
            f"{lung.lower()} {percent(share)}" for lung, share in summary.affected_shares.items()
        )
        details.append(f"Opaque, from any cause: {', '.join(shares)}.")
    details += [f"Saved {path}" for path in saved]
    return "\n  ".join([headline, *details])


def _interrupt_when_stopped() -> None:
    """So that what was unpacked is deleted after `kill` or a closed terminal, as after Ctrl-C."""
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)


def _as_typed(given: str, text: str) -> str:
    """Puts the folders of the given path before a text that starts with a name in its upload."""
    path = Path(given)
    if path.name in ("", os.pardir) or path.parent == Path():
        return text
    return printable(path.parent.as_posix().rstrip("/")) + f"/{text}"


def _on_disk(given: str, name: str) -> str:
    """A name in an upload starts with the last part of the path that was given."""
    inside = name.partition("/")[2]
    return str(Path(given, inside)) if inside else given


def _print(line: str) -> None:
    tqdm.write(line, sys.stdout)
    sys.stdout.flush()


def _remark(line: str) -> None:
    tqdm.write(line, sys.stderr)
