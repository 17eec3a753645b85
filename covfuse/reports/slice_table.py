"""A series' result as a CSV with one row for each slice."""

from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports.csv_file import csv_bytes
from covfuse.reports.privacy import without_patient
from covfuse.reports.records import slice_rows


def slices_csv(result: SeriesPrediction, model_version: str) -> bytes:
    result = without_patient(result)
    rows = [
        {
            **row,
            "series_verdict": result.verdict,
            "series_p_covid": result.p_covid,
            "model": model_version,
        }
        for row in slice_rows(result)
    ]
    return csv_bytes(list(rows[0]), (list(row.values()) for row in rows))
