"""What a reader must know before trusting the figures."""

from collections.abc import Sequence

from train.data.sample import Sample
from train.evaluation.cohorts import Cohort


def data_notes(cohort: Cohort) -> list[str]:
    notes = []
    if unreadable := [each.reason for each in cohort.outcomes if not each.is_readable]:
        notes.append(
            f"Files that could not be read count as refused: {len(unreadable)}. "
            f"The first: {unreadable[0]}"
        )
    if unlabelled := len(cohort.outcomes) - len(cohort.labelled):
        notes.append(f"Slices with an empty label are taken to show no lung: {unlabelled}.")
    if not cohort.has_both_classes:
        notes.append("AUC and calibration need scored slices of both classes.")
    if any(each.sample.block is not None for each in cohort.outcomes):
        notes.append(
            "Some slices have no patient ID, so runs of neighbouring files stand in for patients "
            "and the intervals may be too narrow. Add a patient column, or patient subfolders."
        )
    return notes


def leak_notes(
    samples: Sequence[Sample], trained_on: Sequence[Sample], duplicates: int
) -> list[str]:
    notes = []
    if shared := _patient_ids(samples) & _patient_ids(trained_on):
        notes.append(
            f"Patient IDs that are also in the training data: {len(shared)}. "
            "If they name the same people, the figures flatter."
        )
    if duplicates:
        where = "in the training data" if trained_on else "under another patient"
        notes.append(f"Slices with a duplicate {where}: {duplicates}. report.json lists them.")
    if not trained_on:
        notes.append(
            "The figures hold only if the model was not trained on these patients. "
            "Give --trained-on to compare the slices with its training data."
        )
    return notes


def _patient_ids(samples: Sequence[Sample]) -> set[str]:
    """Whatever their source: one hospital's training and test sets are often two folders."""
    return {sample.patient for sample in samples if sample.block is None}
