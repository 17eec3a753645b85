"""Scores a model on one labelled data set, and says what to know before trusting the figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from covfuse.errors import InputError
from covfuse.model.bundle.schema import Figure
from train.data.datasets import DataSet
from train.evaluation.cohorts import Cohort, by_severity
from train.evaluation.figures import masks, slices, studies, verdicts
from train.evaluation.figures.exports import export_figures
from train.evaluation.figures.leaks import Reference, check_leaks
from train.evaluation.outcomes import predict_samples
from train.evaluation.study_outcomes import StudyOutcome, predict_studies
from train.hardware import spread

if TYPE_CHECKING:
    from covfuse.model.model import Model


@dataclass(frozen=True, eq=False)
class Evaluation:
    model: "Model"
    data: DataSet
    cohort: Cohort
    figures: list[Figure]
    notes: list[str]
    duplicates: list[tuple[Path, Path]] = field(default_factory=list)


def evaluate_slices(
    model: "Model", data: DataSet, trained_on: Sequence[DataSet] = (), *, exports: bool = False
) -> Evaluation:
    if all(sample.is_covid is None for sample in data.slices):
        raise InputError("No slice has a label. Write COVID or non-COVID in the label column.")
    # Read first, so that a bad training file does not throw the scoring away.
    seen = [sample for each in trained_on for sample in each.slices]
    training = Reference.of_training(seen) if seen else None
    cohort = Cohort("", predict_samples(model, data.slices))
    leaks = check_leaks("Leak check", cohort, training or Reference.of_itself(cohort))
    graded = by_severity(cohort)
    figures = [
        *verdicts.headline_figures("Overall", cohort),
        *(f for part in graded for f in verdicts.headline_figures("By severity", part)),
        *verdicts.paper_figures("Calling COVID from 0.5 up", cohort),
        *verdicts.wrong_verdict_figures("Wrong verdicts", cohort),
        *slices.refusal_figures("Refusals", cohort),
        *slices.map_figures("Maps", cohort),
        *_mask_figures(cohort),
        *slices.backbone_figures("Each backbone alone, and fused", cohort),
        *(export_figures("Exported in other ways", model, [cohort]) if exports else ()),
        *leaks.figures,
    ]
    notes = [*data_notes(data, cohort), *_leak_notes(data, trained_on)]
    if count := len(leaks.duplicates):
        where = "in the training data" if training else "under another patient"
        notes.append(f"Slices with a duplicate {where}: {count}. report.json lists them.")
    return Evaluation(model, data, cohort, figures, notes, leaks.duplicates)


def evaluate_studies(
    model: "Model", data: DataSet, trained_on: Sequence[DataSet] = (), saved_in: Path | None = None
) -> Evaluation:
    """Every process calls this, and scores its share."""
    cohort = score_studies(model, data, saved_in)
    figures = [
        *verdicts.auc_figures("By study", cohort),
        *studies.study_figures("By study", cohort),
        *studies.false_alarm_figures(
            "By study", "slices of non-COVID studies called COVID", cohort
        ),
        *studies.diagnosis_figures("By diagnosis", cohort),
        *_mask_figures(cohort),
    ]
    notes = [*data_notes(data, cohort), *_leak_notes(data, trained_on)]
    return Evaluation(model, data, cohort, figures, notes)


def score_studies(model: "Model", data: DataSet, saved_in: Path | None) -> Cohort[StudyOutcome]:
    outcomes = spread(partial(predict_studies, model, saved_in=saved_in), data.studies)
    return Cohort("", outcomes, "studies")


def data_notes(data: DataSet, cohort: Cohort) -> Iterator[str]:
    yield from data.notes
    if unreadable := [each.reason for each in cohort.outcomes if not each.is_readable]:
        yield (
            f"{'Studies' if data.studies else 'Files'} that could not be read count as refused: "
            f"{len(unreadable)}. The first: {unreadable[0]}"
        )
    if flawed := [each.problems for each in cohort.outcomes if data.studies and each.problems]:
        yield f"Studies with a file or mask left out: {len(flawed)}. The first: {flawed[0][0]}"
    if unlabelled := len(cohort.outcomes) - len(cohort.labelled):
        yield f"Slices with an empty label are taken to show no lung: {unlabelled}."
    if not cohort.has_both_classes:
        yield f"AUC and calibration need scored {cohort.noun} of both classes."
    if not all(each.has_patient_id for each in cohort.outcomes):
        yield (
            "Some slices have no patient ID, so runs of neighbouring files stand in for patients "
            "and the intervals may be too narrow. Add a patient column, or patient subfolders."
        )


def _mask_figures(cohort: Cohort) -> list[Figure]:
    return masks.dice_figures("Masks", cohort) + masks.volume_figures("Masks", cohort)


def _leak_notes(data: DataSet, trained_on: Sequence[DataSet]) -> Iterator[str]:
    # Whatever their source: one hospital's training and test sets are often two folders.
    if shared := _patient_ids(data) & {name for each in trained_on for name in _patient_ids(each)}:
        yield (
            f"Patient IDs that are also in the training data: {len(shared)}. "
            "If they name the same people, the figures flatter."
        )
    if not trained_on:
        yield (
            "The figures hold only if the model was not trained on these patients. "
            "Give --trained-on to compare them with its training data."
        )


def _patient_ids(data: DataSet) -> set[str]:
    known = {sample.patient for sample in data.slices if sample.block is None}
    return known | {study.patient for study in data.studies}
