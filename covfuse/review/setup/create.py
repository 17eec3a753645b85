"""Makes a session from an upload: finds its cases, scores them once and stores them."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from covfuse.errors import InputError
from covfuse.model.series import SliceResult, score_series
from covfuse.reports.overlay import quantise
from covfuse.review.setup.cases import case_sources, cases_by_patient, find_cases
from covfuse.review.setup.truth import Truth, match_truth, read_truth_table, truth_from_folders
from covfuse.review.storage.case_file import ModelResult, write_case
from covfuse.review.storage.records import (
    LEAD,
    MAX_READERS,
    Case,
    Event,
    Mode,
    Name,
    Reader,
    Settings,
    Value,
    check_reader_names,
)
from covfuse.review.storage.session import Session
from covfuse.review.storage.store import Store
from covfuse.scans.series import Series

if TYPE_CHECKING:
    from covfuse.model.model import Model

UNREADABLE = "The image could not be decoded."
"""In place of the scan reader's own sentence, which quotes the file's name."""
WHOLE_SERIES_MM = 150
WHOLE_STACK_SLICES = 10
"""For pictures, which have no positions."""


class Plan(Value):
    """What the lead fills in."""

    name: Name
    mode: Mode = "blinded"
    readers: Annotated[tuple[Name, ...], Field(max_length=MAX_READERS - 1)] = ()
    lead_reads: bool = False
    split_series: bool = False
    """Make each slice a case of its own."""


def create_session(
    store: Store,
    model: Model,
    plan: Plan,
    scans: Path,
    truth_table: Path | None = None,
    on_slice: Callable[[int, int], None] = lambda done, total: None,
) -> Session:
    """`scans` is a folder. Bad input is refused before scoring. Raise in `on_slice` to cancel."""
    readers = _readers(plan)
    rows = read_truth_table(truth_table) if truth_table else []
    search = find_cases(scans, rows, split=plan.split_series)
    with search as (found, left_out), store.scratch() as scratch:
        sources, by_patient = case_sources(found), cases_by_patient(found)
        truth = match_truth(rows, sources, by_patient) if rows else truth_from_folders(sources)
        patients = _patients(by_patient.values(), truth)
        numbers = secrets.SystemRandom().sample(range(1, len(found) + 1), len(found))
        progress = iter(range(1, (total := sum(map(len, found))) + 1))
        folder = scratch / "cases"
        folder.mkdir()
        cases = []
        for order, series in enumerate(found):
            file, result = _score_and_store(
                folder, model, series, lambda: on_slice(next(progress), total)
            )
            case = Case(
                number=numbers[order],
                file=file,
                slices=len(series),
                rows=series.frames[0].shape[0],
                columns=series.frames[0].shape[1],
                is_oriented=series.frames[0].is_oriented,
                is_whole_series=_is_whole(series),
                source=sources[order],
                upload_order=order,
                patient=patients.get(order, ""),
                truth=truth.is_covid.get(order),
                verdict=result.verdict,
                p_covid=result.p_covid,
            )
            cases.append(case)
        settings = Settings(
            name=plan.name,
            mode=plan.mode,
            model_version=model.version,
            upload_notes=tuple(left_out),
            truth_notes=tuple(truth.notes),
        )
        made = Event(who=LEAD, action="made the session", detail=f"Model {model.version}")
        return store.add(folder, [settings, *cases, *readers, made])


def _score_and_store(
    folder: Path, model: Model, series: Series, after_slice: Callable[[], None]
) -> tuple[str, ModelResult]:
    """Scores a case, once and for good. Returns the name of the case file in `folder`."""
    positions = series.positions_mm

    def store(result: SliceResult) -> None:
        position = positions[result.index] - positions[0] if positions else None
        maps = {name: quantise(heat) for name, heat in result.prediction.maps.items()}
        writer.add_slice(replace(result.scan, position_mm=position), maps)
        after_slice()

    with write_case(folder) as writer:
        # The notes on how the files were read may quote their names.
        result = score_series(model, replace(series, notes=()), store)
        is_unreadable = all(each.refusal_detail for each in result.slices)
        stored = ModelResult(
            verdict=result.verdict,
            p_covid=result.p_covid,
            reason=UNREADABLE if is_unreadable else result.reason,
            warnings=result.warnings,
            key_slices=result.key_slices,
            slice_p_covid=tuple(each.p_covid for each in result.slices),
        )
        writer.add_model_result(stored)
    return writer.name, stored


def _readers(plan: Plan) -> list[Reader]:
    check_reader_names(plan.readers)
    names = [LEAD] * plan.lead_reads + list(plan.readers)
    if not names:
        raise InputError("Name at least one reader, or read the cases yourself.")
    return [Reader(number=number, name=name) for number, name in enumerate(names, 1)]


def _patients(groups: Iterable[list[int]], truth: Truth) -> dict[int, str]:
    numbered = {case: f"DICOM {n}" for n, cases in enumerate(groups, 1) for case in cases}
    return numbered | truth.patients


def _is_whole(series: Series) -> bool:
    """By geometry alone: what the model thinks of the cover must not reach a blinded reader."""
    positions = series.positions_mm
    if positions is None:
        return len(series) >= WHOLE_STACK_SLICES
    return max(positions) - min(positions) >= WHOLE_SERIES_MM
