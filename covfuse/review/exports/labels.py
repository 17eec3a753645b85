"""The labels that the readers settled on, as a data set that `python -m train` reads."""

import io
import zipfile
from collections import defaultdict
from dataclasses import dataclass

from covfuse.errors import InputError
from covfuse.reports.csv_file import csv_bytes
from covfuse.reports.overlay import png_bytes
from covfuse.review.answers import shared_call
from covfuse.review.stats.study import NOT_EVIDENCE, truth_label
from covfuse.review.storage.contents import Contents
from covfuse.review.storage.records import Case
from covfuse.review.storage.session import Session
from covfuse.scans.window import display_grey

COLUMNS = ("file", "label", "patient", "model_seen", "basis", "readers", "corads", "session_case")


@dataclass(frozen=True)
class Label:
    case: Case
    is_covid: bool
    model_seen: bool
    basis: str
    readers: int
    corads: tuple[int, ...]


def settled_labels(contents: Contents) -> list[Label]:
    """For single slices only: a series' label does not hold for each of its slices."""
    if contents.settings.mode == "teaching":
        raise InputError(NOT_EVIDENCE)
    reads = defaultdict(list)
    for read in contents.standing_reads():
        reads[read.case].append(read)
    consensus = contents.standing_consensus()
    cut_off = contents.settings.positive_from
    enough = min(2, len({read.reader for read in contents.reads}))
    labels = []
    for case in sorted(contents.cases, key=lambda case: case.upload_order):
        if case.slices > 1:
            continue
        final = {read.reader: read for read in reads[case.number]}
        grades = tuple(read.answer.corads for read in final.values())
        if given := consensus.get(case.number):
            if given.corads:
                is_covid, grades = given.corads >= cut_off, (given.corads,)
                labels.append(
                    Label(case, is_covid, given.model_seen, "consensus read", len(final), grades)
                )
        elif (
            len(final) >= enough
            and (call := shared_call(list(final.values()), cut_off)) is not None
        ):
            blinded = [read for read in reads[case.number] if read.phase == "before"]
            model_seen = shared_call(blinded, cut_off) != call
            if not model_seen:
                grades = tuple(read.answer.corads for read in blinded)
            basis = "readers agree" if len(final) > 1 else "only reader"
            labels.append(Label(case, call, model_seen, basis, len(final), grades))
    return labels


def training_set(session: Session, contents: Contents) -> bytes:
    """A ZIP of manifest.csv and its images."""
    labels = settled_labels(contents)
    if not labels:
        raise InputError(
            "No slice has a label yet. A single slice gets one from a consensus read, or when its "
            "readers agree. A series gets none, since its label does not hold for each slice."
        )
    # A truth table's patient IDs may be real ones, and training needs only the grouping.
    patients = dict.fromkeys(label.case.patient for label in labels if label.case.patient)
    aliases = {patient: f"P{number}" for number, patient in enumerate(patients, 1)}
    buffer, rows = io.BytesIO(), []
    with zipfile.ZipFile(buffer, "w") as archive:
        for label in labels:
            case = label.case
            # Without patient IDs, training keeps neighbouring numbers on one side of its split.
            file = f"images/{case.upload_order + 1}.png"
            archive.writestr(file, png_bytes(display_grey(session.case_file(case.number).scan(0))))
            name = truth_label(label.is_covid)
            seen = "yes" if label.model_seen else "no"
            grades = " ".join(map(str, label.corads))
            patient = aliases.get(case.patient, "")
            rows.append((file, name, patient, seen, label.basis, label.readers, grades, case.name))
        archive.writestr("manifest.csv", csv_bytes(COLUMNS, rows))
    return buffer.getvalue()
