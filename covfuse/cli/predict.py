"""Works through paths one upload at a time, and goes on past those that fail."""

import json
import os
import posixpath
import signal
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

import covfuse
from covfuse.cli.save import save_report
from covfuse.cli.startup import collection_paused
from covfuse.cli.text import describe
from covfuse.errors import InputError
from covfuse.model.series import SliceResult, score_series
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports.records import result_record
from covfuse.reports.wording import CAVEATS
from covfuse.scans.discovery.listing import entry_for
from covfuse.scans.discovery.studies import split_studies
from covfuse.scans.entry import Entry, Skipped, printable
from covfuse.scans.series import Series
from covfuse.scans.upload import NothingToScore, read_entries

if TYPE_CHECKING:
    from covfuse.model.model import Model


class Batch:
    def __init__(
        self, model: str | None, revision: str | None, as_json: bool, folders: Mapping[str, Path]
    ) -> None:
        """`folders` says where to save each kind of report."""
        self._source, self._revision = model, revision
        self._as_json, self._folders = as_json, folders
        self._results = self._failures = 0

    @cached_property
    def _model(self) -> "Model":
        with collection_paused():
            return covfuse.load(self._source, revision=self._revision)

    def run(self, paths: Sequence[str]) -> int:
        """The exit status: 1 if anything failed. A refusal is a result, not a failure."""
        _interrupt_when_stopped()
        for folder in self._folders.values():
            try:
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
            except OSError as error:
                raise InputError(f"Reports can't be saved in {folder}: {error.strerror}.") from None
        for path in tqdm(paths, unit="path", leave=False, disable=len(paths) == 1 or None):
            before = self._results + self._failures
            for entries in split_studies(entry_for(path)) if path else ():
                self._score_upload(path, entries)
            if self._results + self._failures == before:
                self._fail(path, f"{printable(path) or 'An empty path'} holds no axial CT slice.")
        if self._results and not self._as_json:
            _remark(" ".join(CAVEATS))
        if self._failures and self._results + self._failures > 1:
            _remark(f"Results: {self._results:,}. Failures: {self._failures:,}.")
        return 1 if self._failures else 0

    def _score_upload(self, given: str, entries: list[Entry]) -> None:
        try:
            upload = read_entries(entries)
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
                self._fail(_on_disk(given, frame.name), _as_typed(given, result.scan.ruled_out))

        model = self._model
        hidden = len(series) == 1 or None  # None: shown only on a terminal
        with tqdm(None, series.name, len(series), False, unit="slice", disable=hidden) as progress:
            return score_series(model, series, note)

    def _report(self, given: str, result: SeriesPrediction) -> None:
        self._results += 1
        file = _on_disk(given, posixpath.commonpath([f.name for f in result.series.frames]))
        name = _as_typed(given, result.name)
        saved = self._save(file, name, result)
        if not self._as_json:
            _print(describe(name, result, saved))
            return
        record = result_record(result, self._model.version)
        _print(json.dumps({"file": file, **record, **({"saved": saved} if self._folders else {})}))

    def _save(self, file: str, name: str, result: SeriesPrediction) -> list[str]:
        saved = []
        for kind, folder in self._folders.items():
            try:
                path, warning = save_report(kind, folder, result, self._model)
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
        if self._as_json:
            _print(json.dumps({"file": file, "verdict": None, "p_covid": None, "error": message}))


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
