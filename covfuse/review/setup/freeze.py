"""Scores a case once, and stores it with the result."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from covfuse.model.prediction import Prediction
from covfuse.model.series import stream_series
from covfuse.model.series_rule import judge_series
from covfuse.reports.overlay import quantise
from covfuse.review.storage.case_file import Finding, write_case
from covfuse.scans.series import Series

if TYPE_CHECKING:
    from covfuse.model.model import Model

UNREADABLE = "The image could not be decoded."
"""In place of the scan reader's own sentence, which quotes the file's name."""


def freeze(
    folder: Path, model: Model, series: Series, after_slice: Callable[[], None]
) -> tuple[str, Finding]:
    """Returns the name of the case file in `folder`."""
    positions = series.positions_mm
    predictions = []
    with write_case(folder) as writer, closing(stream_series(model, series)) as results:
        for result in results:
            prediction = result.prediction
            position = positions[result.index] - positions[0] if positions else None
            maps = {name: quantise(heat) for name, heat in prediction.maps.items()}
            writer.add_slice(replace(result.scan, position_mm=position), maps)
            if prediction.refusal_detail:
                prediction = replace(prediction, refusal_detail=UNREADABLE)
            predictions.append(prediction)
            after_slice()
        finding = _finding(model, series, predictions)
        writer.add_finding(finding)
    return writer.name, finding


def _finding(model: Model, series: Series, predictions: list[Prediction]) -> Finding:
    by_slice = tuple(prediction.p_covid for prediction in predictions)
    if len(series) == 1:
        (only,) = predictions
        return Finding(
            verdict=only.verdict, p_covid=only.p_covid, reason=only.reason, slice_p_covid=by_slice
        )
    # The notes on how the files were read may quote their names too.
    result = judge_series(replace(series, notes=()), predictions, model.info.thresholds)
    return Finding(
        verdict=result.verdict,
        p_covid=result.p_covid,
        reason=result.reason,
        warnings=result.warnings,
        key_slices=result.key_slices,
        slice_p_covid=by_slice,
    )
