"""An evaluation as a page, as JSON, as a table of slices and as text."""

import base64
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from covfuse.model.bundle.schema import Figure
from covfuse.model.prediction import BACKBONE_TITLES
from covfuse.reports.csv_file import csv_bytes
from covfuse.reports.figures import figure_groups
from train.evaluation.evaluate import Evaluation, refusal_counts
from train.evaluation.plots import CLASSES, VERDICTS, cohort_plots, verdict_counts, write_plots

TEMPLATE = Path(__file__).with_suffix(".html")


def write_report(evaluation: Evaluation, folder: Path) -> Path:
    """Write the report's files, and return its page, which holds its own plots."""
    plots = cohort_plots([evaluation.cohort])
    write_plots(folder, plots)
    (folder / "report.json").write_text(report_json(evaluation), "utf-8")
    (folder / "slices.csv").write_bytes(_slice_table(evaluation))
    page = jinja2.Template(TEMPLATE.read_text("utf-8"), autoescape=True).render(
        report=_record(evaluation),
        groups=figure_groups(evaluation.figures),
        plots={Path(name).stem: base64.b64encode(png).decode() for name, png in plots.items()},
    )
    (folder / "report.html").write_text(page, "utf-8")
    return folder / "report.html"


def report_json(evaluation: Evaluation) -> str:
    return json.dumps(_record(evaluation), indent=2, allow_nan=False)


def figures_text(figures: Sequence[Figure]) -> str:
    lines = []
    for group, rows in figure_groups(figures).items():
        width = max(len(measure) for measure, _, _ in rows)
        lines += ["", group, *(f"  {m:{width}}  {value:24}  {basis}" for m, value, basis in rows)]
    return "\n".join(lines[1:])


def _record(evaluation: Evaluation) -> dict[str, Any]:
    cohort = evaluation.cohort
    counts = zip(CLASSES, verdict_counts(cohort).tolist(), strict=True)
    return {
        "model": evaluation.model.version,
        "thresholds": evaluation.model.info.thresholds.model_dump(),
        "data": cohort.name,
        "slices": len(cohort.outcomes),
        "notes": evaluation.notes,
        "verdicts": {label: dict(zip(VERDICTS, row, strict=True)) for label, row in counts},
        "refusals": refusal_counts(cohort),
        "figures": [figure.model_dump() for figure in evaluation.figures],
        "duplicates": [[str(path) for path in pair] for pair in evaluation.duplicates],
    }


def _slice_table(evaluation: Evaluation) -> bytes:
    labels = {True: "COVID", False: "non-COVID", None: ""}
    backbones = [f"p_covid_{name}" for name in BACKBONE_TITLES]
    rows = [
        [
            *(str(each.sample.path), labels[each.sample.is_covid], each.sample.patient),
            *(each.verdict, each.p_covid),
            *(each.backbone_p_covid.get(name) for name in BACKBONE_TITLES),
            each.reason,
        ]
        for each in evaluation.cohort.outcomes
    ]
    return csv_bytes(["file", "label", "patient", "verdict", "p_covid", *backbones, "reason"], rows)
