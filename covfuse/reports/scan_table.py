"""Many results as a CSV with one row for each scan. It ties the reports' labels to their files."""

from typing import Any

from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports.naming import Naming
from covfuse.reports.summary import summarise
from covfuse.scans.frame import Patient
from covfuse.scans.series import Series

COLUMNS = (
    *("scan", "patient", "file", "series", "slices", "verdict", "p_covid", "affected_share"),
    *("remarks", "error", "model"),
)


class PatientLabels:
    """Tells apart the patients that DICOM headers name, with none of the headers' text."""

    def __init__(self) -> None:
        self._numbers: dict[Patient, int] = {}

    def of(self, series: Series) -> str | None:
        if series.patient is None:
            return None
        return f"Patient {self._numbers.setdefault(series.patient, len(self._numbers) + 1)}"


def scan_cells(series: Series, naming: Naming, patient: str | None) -> dict[str, Any]:
    """What is known before scoring."""
    return {"scan": naming.label, "patient": patient, "series": series.name, "slices": len(series)}


def result_cells(result: SeriesPrediction, model_version: str) -> dict[str, Any]:
    summary = summarise(result)
    return {
        "verdict": summary.verdict,
        "p_covid": summary.p_covid,
        "affected_share": result.affected_share,
        "remarks": " ".join(summary.remarks),
        "model": model_version,
    }


def table_row(cells: dict[str, Any]) -> list[Any]:
    return [cells.get(column) for column in COLUMNS]
