"""The files that a result, or a worklist, can be saved as."""

import json
from collections.abc import Callable, Sequence

from covfuse.model.model import Model
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports.csv_file import csv_bytes
from covfuse.reports.dicom import dicom_zip
from covfuse.reports.naming import Naming
from covfuse.reports.panels import View
from covfuse.reports.pdf import report_pdf
from covfuse.reports.records import result_record
from covfuse.reports.scan_table import COLUMNS, result_cells, scan_cells, table_row
from covfuse.reports.slice_table import slices_csv
from covfuse.ui.scan.worklist import Scan

TABLE_NAME = "worklist-with-names.csv"
_NO_RESULT = {
    **dict.fromkeys(("waiting", "running"), "It had not been scored yet."),
    "cancelled": "Its scoring was cancelled.",
}


def _json(result: SeriesPrediction, model: Model, naming: Naming, view: View) -> bytes:
    record = {"scan": naming.label, **result_record(naming.applied(result), model.version)}
    if naming.with_paths:
        record["file"] = result.series.path
    return json.dumps(record, indent=1).encode()


REPORTS: dict[str, Callable[[SeriesPrediction, Model, Naming, View], bytes]] = {
    "report.pdf": lambda result, model, naming, view: report_pdf(
        result, model.version, model.info.thresholds, naming, view
    ),
    "slices.csv": lambda result, model, naming, _: slices_csv(result, model.version, naming),
    "result.json": _json,
    "dicom.zip": lambda result, model, *_: dicom_zip(result, model.version),
}
"""By the end of the file's name."""


def worklist_csv(scans: Sequence[Scan], model_version: str) -> bytes:
    """The table of `covfuse predict --table`, ending with the files that could not be read."""
    rows = []
    for scan in scans:
        scoring = scan.scoring
        cells = scan_cells(scan.series, Naming(scan.number), scan.patient)
        state = scoring.state
        if scoring.result:
            cells |= result_cells(scoring.result, model_version)
        else:
            cells["error"] = scoring.failure or _NO_RESULT[state]
        rows.append(cells | {"file": scan.series.path})
    for arrival in dict.fromkeys(scan.arrival for scan in scans):
        rows += [{"file": s.name, "error": s.reason} for s in arrival.skipped if s.is_failure]
    return csv_bytes(COLUMNS, map(table_row, rows))
