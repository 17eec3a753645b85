"""Makes a session from an upload: finds its cases, scores them once and stores them."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from covfuse.errors import InputError
from covfuse.model.series import SliceResult, score_series
from covfuse.reports.overlay import quantise
from covfuse.reports.summary import summarise
from covfuse.reports.wording import edges
from covfuse.review.setup.cases import (
    case_sources,
    cases_by_patient,
    find_cases,
    grouping_notes,
)
from covfuse.review.setup.truth import Truth, match_truth, read_truth_table, truth_from_folders
from covfuse.review.storage.case_file import ModelResult, write_case
from covfuse.review.storage.records import (
    LEAD,
    Case,
    Event,
    Lesson,
    Mode,
    Name,
    Reader,
    Record,
    Settings,
    Unblinding,
    check_reader_names,
)
from covfuse.review.storage.session import CASES, Session
from covfuse.review.storage.store import Store
from covfuse.review.validation import Value
from covfuse.scans.discovery.picture_series import Pictures
from covfuse.scans.series import Series

if TYPE_CHECKING:
    from covfuse.model.model import Model

_TEACHING_NEEDS_TRUTH = (
    "A teaching session needs the truth. Add a truth table, or use folders named COVID and "
    "non-COVID."
)
WHOLE_SERIES_MM = 150
WHOLE_STACK_SLICES = 10
"""For pictures, which have no positions."""


class Plan(Value):
    """What the lead fills in."""

    name: Name
    mode: Mode = "blinded"
    readers: tuple[Name, ...] = ()
    lead_reads: bool = False
    split_series: bool = False
    """Make each slice a case of its own."""
    pictures: Pictures = "auto"
    """Whether numbered pictures in one folder are one scan."""

    def reader_records(self) -> list[Reader]:
        """Raises if there are none, too many, or two of one name."""
        own = [LEAD] * self.lead_reads
        check_reader_names(self.readers, own)
        if not own and not self.readers:
            raise InputError("Name at least one reader, or read the cases yourself.")
        return [Reader(number=n, name=name) for n, name in enumerate([*own, *self.readers], 1)]


def prepare_session(
    model: Model,
    plan: Plan,
    scans: Path | Sequence[Series],
    truth_table: Path | None,
    folder: Path,
    on_slice: Callable[[int, int], None] = lambda done, total: None,
) -> list[Record]:
    """Writes the case files into a new `folder`, and returns the records for `Store.add`.

    `scans` is a folder, or series from the worklist, whose verdicts the lead has seen. Bad input
    is refused before scoring. Raise in `on_slice` to cancel.
    """
    readers = plan.reader_records()
    rows = read_truth_table(truth_table) if truth_table else []
    with find_cases(scans, rows, plan.pictures, split=plan.split_series) as (found, left_out):
        sources, by_patient = case_sources(found), cases_by_patient(found)
        truth = match_truth(rows, sources, by_patient) if rows else truth_from_folders(sources)
        is_teaching = plan.mode == "teaching"
        if is_teaching and not truth.is_covid:
            raise InputError(" ".join([_TEACHING_NEEDS_TRUTH, *truth.notes[:3]]))
        patients = _patients(by_patient.values(), truth)
        numbers = secrets.SystemRandom().sample(range(1, len(found) + 1), len(found))
        progress = iter(range(1, (total := sum(map(len, found))) + 1))
        folder.mkdir()
        cases = []
        for order, series in enumerate(found):
            file, result, has_known_sides = _score_and_store(
                folder, model, series, lambda: on_slice(next(progress), total)
            )
            case = Case(
                number=numbers[order],
                file=file,
                slices=len(series),
                rows=series.frames[0].shape[0],
                columns=series.frames[0].shape[1],
                is_oriented=has_known_sides,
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
        grouping_notes=tuple(grouping_notes(found)),
    )
    lessons = [
        Lesson(case=numbers[order], **dict(lesson))
        for order, lesson in truth.lessons.items()
        if is_teaching
    ]
    made = Event(who=LEAD, action="made the session", detail=f"Model {model.version}")
    seen = [] if isinstance(scans, Path) else [Unblinding(case=None)]
    return [settings, *cases, *readers, *lessons, *seen, made]


def create_session(
    store: Store,
    model: Model,
    plan: Plan,
    scans: Path | Sequence[Series],
    truth_table: Path | None = None,
    on_slice: Callable[[int, int], None] = lambda done, total: None,
) -> Session:
    """Prepares a session and adds it to the store at once."""
    with store.scratch() as scratch:
        records = prepare_session(model, plan, scans, truth_table, scratch / CASES, on_slice)
        return store.add(scratch / CASES, records)


def _score_and_store(
    folder: Path, model: Model, series: Series, after_slice: Callable[[], None]
) -> tuple[str, ModelResult, bool]:
    """Returns the name of its file in `folder`, the result, and whether its sides are known."""
    positions = series.positions_mm

    def store(result: SliceResult) -> None:
        position = positions[result.index] - positions[0] if positions else None
        maps = {name: quantise(heat) for name, heat in result.prediction.maps.items()}
        writer.add_slice(replace(result.scan, position_mm=position), maps)
        after_slice()

    with write_case(folder) as writer:
        # No text from a path may reach a reader.
        result = score_series(model, series.labelled(""), store)
        summary = summarise(result)
        stored = ModelResult(
            verdict=result.verdict,
            p_covid=result.p_covid,
            reason=result.reason,
            headline=summary.headline,
            thresholds=tuple(edges(summary.band)),
            warnings=summary.remarks,
            key_slices=result.key_slices,
            slice_p_covid=tuple(each.p_covid for each in result.slices),
        )
        writer.add_model_result(stored)
    return writer.name, stored, result.has_known_sides


def _patients(groups: Iterable[list[int]], truth: Truth) -> dict[int, str]:
    numbered = {case: f"DICOM {n}" for n, cases in enumerate(groups, 1) for case in cases}
    return numbered | truth.patients


def _is_whole(series: Series) -> bool:
    """By geometry alone: what the model thinks of the cover must not reach a blinded reader."""
    positions = series.positions_mm
    if positions is None:
        return len(series) >= WHOLE_STACK_SLICES
    return max(positions) - min(positions) >= WHOLE_SERIES_MM
