"""Scores a case once, and stores it with the result."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from covfuse.model.series import SliceResult, score_series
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

    def store(result: SliceResult) -> None:
        position = positions[result.index] - positions[0] if positions else None
        maps = {name: quantise(heat) for name, heat in result.prediction.maps.items()}
        writer.add_slice(replace(result.scan, position_mm=position), maps)
        after_slice()

    with write_case(folder) as writer:
        # The notes on how the files were read may quote their names.
        result = score_series(model, replace(series, notes=()), store)
        is_unreadable = all(each.refusal_detail for each in result.slices)
        finding = Finding(
            verdict=result.verdict,
            p_covid=result.p_covid,
            reason=UNREADABLE if is_unreadable else result.reason,
            warnings=result.warnings,
            key_slices=result.key_slices,
            slice_p_covid=tuple(each.p_covid for each in result.slices),
        )
        writer.add_finding(finding)
    return writer.name, finding
