"""Runs a model over labelled studies, one at a time, keeping a few numbers of each."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import TypeAdapter, ValidationError
from tqdm import tqdm

import covfuse
from covfuse.errors import InputError
from covfuse.files import atomic_write
from covfuse.model.bundle.schema import Calibration, SeriesRule, Thresholds
from covfuse.model.prediction import Verdict
from covfuse.model.series import score_series
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.model.series_rule import judge_series
from covfuse.scans.series import Series
from covfuse.scans.upload import Upload, read_upload
from train.data.dicom_patients import dicom_patient
from train.data.masks import MASK_KINDS, MaskKind, study_masks
from train.data.study import Study, chest_series
from train.evaluation.outcomes import Overlap, Scored

if TYPE_CHECKING:
    from covfuse.model.model import Model


@dataclass(frozen=True, eq=False, kw_only=True)
class StudyOutcome(Scored):
    """The verdict is that of the study's chest series, as the page gives it."""

    study: Study
    series: str = ""
    """The name of the series that was scored."""
    slice_verdicts: dict[Verdict, int] = field(default_factory=dict)
    key_slice: int | None = None
    outside_lungs: tuple[Path, ...] = ()
    """Those of `study.slices` that lie above or below the lungs."""
    voxel_ml: float | None = None
    problems: tuple[str, ...] = ()
    """Files that could not be read, and masks that don't fit."""
    evidence_share: float | None = None
    """What a series rule reads. None for a lone slice, or a series that was refused."""
    verdict_if: dict[Verdict, Verdict] = field(default_factory=dict)
    """The verdict, by what the rule says: a partly seen chest is never cleared, for one."""

    def judged_by(self, rule: SeriesRule) -> "StudyOutcome":
        """As a bundle with another series rule would score it."""
        if self.evidence_share is None:
            return self
        p_covid = float(rule.calibration.p_covid(rule.score(self.evidence_share)))
        verdict = self.verdict_if.get(rule.verdict(p_covid), "uncertain")
        return replace(self, p_covid=p_covid, verdict=verdict)


SAVED_RESULTS = "scored"
"""The folder, in a command's output, from which it resumes."""
_AS_JSON = TypeAdapter(StudyOutcome)


def predict_studies(
    model: "Model", studies: Sequence[Study], saved_in: Path | None = None
) -> list[StudyOutcome]:
    """With `saved_in`, each result is kept there, and a later run scores only what changed."""
    progress = tqdm(studies, "Scoring", unit="study", disable=None if studies else True)
    if saved_in is None:
        return [_outcome(model, study) for study in progress]
    saved_in.mkdir(parents=True, exist_ok=True)
    return [_saved_outcome(model, study, saved_in) for study in progress]


@contextmanager
def scored_chest(model: "Model", study: Study) -> Iterator[tuple[SeriesPrediction, Upload]]:
    """The likeliest chest series that is not refused. Its pixels can be read inside the block."""
    with read_upload(study.paths) as upload:
        candidates = chest_series(upload)
        _check_one_patient(study, candidates)
        results = (score_series(model, series) for series in candidates)
        first = next(results)
        if first.verdict == "refused":
            first = next((each for each in results if each.verdict != "refused"), first)
        yield first, upload


def _check_one_patient(study: Study, candidates: list[Series]) -> None:
    patients = {dicom_patient([series.frames[0].path])[0] for series in candidates} - {""}
    if len(patients) > 1:
        raise InputError(f"{study.name} holds {len(patients)} patients. Give each study its row.")


def _outcome(model: "Model", study: Study) -> StudyOutcome:
    refused = StudyOutcome(
        study=study,
        is_covid=study.is_covid,
        patient=f"{study.source}/{study.patient}",
        verdict="refused",
    )
    try:
        with scored_chest(model, study) as (result, upload):
            problems = [item.reason for item in upload.skipped if item.is_failure]
            overlaps = _overlaps(study, result, problems)
    except InputError as error:
        return replace(refused, reason=str(error), is_readable=False)
    cleared, called = (_judged_as(result, model.info.thresholds, at) for at in (1, 0))
    listed = {sample.path for sample in study.slices}
    return replace(
        refused,
        verdict=result.verdict,
        p_covid=result.p_covid,
        reason=result.reason,
        overlaps=overlaps,
        series=result.name,
        slice_verdicts=dict(Counter(each.verdict for each in result.slices)),
        key_slice=next(iter(result.key_slices), None),
        outside_lungs=tuple(
            frame.path
            for frame, each in zip(result.series.frames, result.slices, strict=True)
            if each.is_outside_lungs and frame.path in listed
        ),
        voxel_ml=_voxel_ml(result.series),
        problems=tuple(problems),
        evidence_share=called.evidence_share,
        verdict_if={"non-COVID": cleared.verdict, "COVID": called.verdict},
    )


def _judged_as(result: SeriesPrediction, thresholds: Thresholds, at: float) -> SeriesPrediction:
    """By a rule with both thresholds `at` 0, which always says COVID, or 1, which never does."""
    rule = SeriesRule(low=at, high=at, calibration=Calibration(), least_share=1)
    return judge_series(
        result.series, result.slices, thresholds.model_copy(update={"series": rule})
    )


def _overlaps(
    study: Study, result: SeriesPrediction, problems: list[str]
) -> dict[MaskKind, Overlap]:
    """A mask that can't be used goes into `problems`: the verdict still counts."""
    overlaps = {}
    for kind in MASK_KINDS:
        try:
            masks = study_masks(study, result.series, kind)
            if parts := [Overlap.of(result.slices[index], kind, mask) for index, mask in masks]:
                overlaps[kind] = sum(parts, Overlap())
        except InputError as error:
            problems.append(str(error))
    return overlaps


def _voxel_ml(series: Series) -> float | None:
    positions_mm, spacing_mm = series.positions_mm, series.frames[0].spacing_mm
    if not spacing_mm or not positions_mm or len(positions_mm) < 2:
        return None
    return float(np.prod(spacing_mm) * np.median(-np.diff(positions_mm)) / 1000)


def _saved_outcome(model: "Model", study: Study, folder: Path) -> StudyOutcome:
    path = folder / f"{study_fingerprint(model, study)}.json"
    with suppress(FileNotFoundError, ValidationError):
        return _AS_JSON.validate_json(path.read_bytes())
    outcome = _outcome(model, study)
    if outcome.is_readable:  # A share that was briefly down is tried again.
        with atomic_write(path) as draft:
            draft.write_bytes(_AS_JSON.dump_json(outcome))
    return outcome


def study_fingerprint(model: "Model", study: Study) -> str:
    """Changes with covfuse, the model, the study's row, and any of its files."""
    digest = hashlib.sha256(ascii((covfuse.__version__, model.version, study)).encode())
    masks = (getattr(each, kind) for each in (study, *study.slices) for kind in MASK_KINDS)
    for top in (*study.paths, *filter(None, masks)):
        for path in sorted(top.rglob("*")) if top.is_dir() else [top]:
            with suppress(OSError):
                status = path.stat()
                digest.update(ascii((path.name, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()[:24]
