"""An evaluation's folder: a page, JSON, a table, plots and pictures."""

import base64
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2

from covfuse.reports.figures import figure_groups
from train.evaluation.cohorts import Cohort
from train.evaluation.evaluate import Evaluation
from train.evaluation.plots import CLASSES, VERDICTS, cohort_plots, verdict_counts, write_plots
from train.evaluation.report.errors import SHOWN, worst_errors
from train.evaluation.report.tables import slice_table, study_table

TEMPLATE = Path(__file__).with_name("page.html")


def write_report(evaluation: Evaluation, folder: Path) -> Path:
    """Write the report's files, and return its page, which holds its own plots but no scan."""
    cohort = evaluation.cohort
    plots = cohort_plots([replace(cohort, name=evaluation.data.name)])
    write_plots(folder, plots)
    (folder / "report.json").write_text(report_json(evaluation), "utf-8")
    table = study_table if evaluation.data.studies else slice_table
    (folder / f"{cohort.noun}.csv").write_bytes(table(cohort.outcomes))
    page = jinja2.Template(TEMPLATE.read_text("utf-8"), autoescape=True).render(
        report=_record(evaluation),
        noun=cohort.noun,
        groups=figure_groups(evaluation.figures),
        plots={Path(name).stem: base64.b64encode(png).decode() for name, png in plots.items()},
        errors=_write_errors(evaluation, folder),
    )
    (folder / "report.html").write_text(page, "utf-8")
    return folder / "report.html"


def report_json(evaluation: Evaluation) -> str:
    return json.dumps(_record(evaluation), indent=2, allow_nan=False)


def _write_errors(evaluation: Evaluation, folder: Path) -> dict[str, str]:
    """Each picture's caption, by its path in the folder."""
    names = [f"errors/{rank + 1}.jpg" for rank in range(SHOWN)]
    for stale in names:
        (folder / stale).unlink(missing_ok=True)
    captions = {}
    for name, error in zip(names, worst_errors(evaluation.model, evaluation.cohort), strict=False):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(error.jpeg)
        captions[name] = error.caption
    return captions


def _record(evaluation: Evaluation) -> dict[str, Any]:
    cohort = evaluation.cohort
    counts = zip(CLASSES, verdict_counts(cohort).tolist(), strict=True)
    return {
        "model": evaluation.model.version,
        "thresholds": evaluation.model.info.thresholds.model_dump(),
        "data": evaluation.data.name,
        cohort.noun: len(cohort.outcomes),
        "notes": evaluation.notes,
        "verdicts": {label: dict(zip(VERDICTS, row, strict=True)) for label, row in counts},
        "refusals": _refusal_counts(cohort),
        "figures": [figure.model_dump() for figure in evaluation.figures],
        "duplicates": [[str(path) for path in pair] for pair in evaluation.duplicates],
    }


def _refusal_counts(cohort: Cohort) -> dict[str, int]:
    reasons = (
        each.reason if each.is_readable else "The file could not be read."
        for each in cohort.outcomes
        if each.verdict == "refused"
    )
    return dict(Counter(reasons).most_common())
