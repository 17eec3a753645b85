"""A row for each slice or study."""

from collections.abc import Sequence

from covfuse.model.prediction import BACKBONE_TITLES
from covfuse.reports.csv_file import csv_bytes
from train.data.study import LABELS
from train.evaluation.figures.masks import MASK_TITLES
from train.evaluation.outcomes import Outcome
from train.evaluation.study_outcomes import StudyOutcome


def slice_table(outcomes: Sequence[Outcome]) -> bytes:
    backbones = [f"p_covid_{name}" for name in BACKBONE_TITLES]
    rows = (
        [
            *(str(each.sample.path), LABELS[each.is_covid], each.sample.patient),
            *(each.verdict, each.p_covid),
            *(each.backbone_p_covid.get(name) for name in BACKBONE_TITLES),
            each.reason,
        ]
        for each in outcomes
    )
    return csv_bytes(["file", "label", "patient", "verdict", "p_covid", *backbones, "reason"], rows)


def study_table(outcomes: Sequence[StudyOutcome]) -> bytes:
    rows = [_study_row(each) for each in outcomes]
    columns = list(dict.fromkeys(column for row in rows for column in row))
    return csv_bytes(columns, ([row.get(column) for column in columns] for row in rows))


def _study_row(outcome: StudyOutcome) -> dict[str, object]:
    study, counts = outcome.study, outcome.slice_verdicts
    row: dict[str, object] = {
        "study": study.name,
        "label": LABELS[study.is_covid],
        "patient": study.patient,
        "diagnosis": study.diagnosis,
        "verdict": outcome.verdict,
        "p_covid": outcome.p_covid,
        "reason": outcome.reason,
        "series": outcome.series,
        "slices": sum(counts.values()),
        "scored_slices": sum(counts.values()) - counts.get("refused", 0),
        "covid_slices": counts.get("COVID", 0),
        "key_slice": None if outcome.key_slice is None else outcome.key_slice + 1,
        "problems": " ".join(outcome.problems),
    }
    for kind, overlap in outcome.overlaps.items():
        title, total = MASK_TITLES[kind], overlap.found + overlap.marked
        row[f"{title}_dice"] = round(2 * overlap.both / total, 4) if total else None
        if outcome.voxel_ml:
            row[f"{title}_ml"] = round(overlap.found * outcome.voxel_ml, 1)
            row[f"marked_{title}_ml"] = round(overlap.marked * outcome.voxel_ml, 1)
    return row
