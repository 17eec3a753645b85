"""Pictures of the worst errors, so that a reader can see what the model got wrong."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from covfuse.errors import InputError
from covfuse.model.series import score_series
from covfuse.reports.overlay import jpeg_bytes, text_strip, with_legend
from covfuse.reports.panels import SIDE_PX, panels
from covfuse.scans.upload import read_upload
from train.data.study import LABELS
from train.evaluation.cohorts import Cohort
from train.evaluation.outcomes import Outcome
from train.evaluation.study_outcomes import StudyOutcome

if TYPE_CHECKING:
    from covfuse.model.model import Model

SHOWN = 8


@dataclass(frozen=True)
class ErrorPicture:
    caption: str
    jpeg: bytes


def worst_errors(model: "Model", cohort: Cohort) -> Iterator[ErrorPicture]:
    """Wrong verdicts before uncertain ones, and within each the furthest from its label first."""
    errors = [each for each in cohort.scored if not each.is_right]
    errors.sort(key=lambda each: (each.is_wrong, abs(each.p_covid - each.is_covid)), reverse=True)
    for outcome in errors[:SHOWN]:
        with suppress(InputError):  # Its files have gone since they were scored.
            yield ErrorPicture(_caption(outcome), _picture(model, outcome))


def _caption(outcome: Outcome | StudyOutcome) -> str:
    if isinstance(outcome, StudyOutcome):
        name = f"{outcome.study.name}, slice {(outcome.key_slice or 0) + 1}"
    else:
        name = outcome.sample.path.name
    label = LABELS[outcome.is_covid]
    said = f"{name}: labelled {label}, called {outcome.verdict} at {outcome.p_covid:.3f}."
    return f"{said} {outcome.reason or ''}".strip()


def _picture(model: "Model", outcome: Outcome | StudyOutcome) -> bytes:
    """The slice, or the study's first key slice, with both maps."""
    if isinstance(outcome, StudyOutcome):
        paths, name, index = outcome.study.paths, outcome.series, outcome.key_slice or 0
    else:
        paths, name, index = (outcome.sample.path,), "", 0
    with read_upload(paths) as upload:
        series = next((each for each in upload.series if each.name == name), upload.series[0])
        shown = panels(score_series(model, replace(series, frames=(series.frames[index],))), 0)
    titles = np.hstack([text_strip(SIDE_PX, title) for title in shown])
    return jpeg_bytes(with_legend(np.vstack([np.hstack(list(shown.values())), titles])))
