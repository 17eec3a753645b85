"""A series' result as a CSV with one row for each slice."""

from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports.csv_file import csv_bytes
from covfuse.reports.naming import ANONYMOUS, Naming
from covfuse.reports.records import slice_rows


def slices_csv(result: SeriesPrediction, model_version: str, naming: Naming = ANONYMOUS) -> bytes:
    rows = [
        {
            **row,
            "series_verdict": result.verdict,
            "series_p_covid": result.p_covid,
            "model": model_version,
            "scan": naming.label,
        }
        for row in slice_rows(naming.applied(result))
    ]
    return csv_bytes(list(rows[0]), (list(row.values()) for row in rows))
