"""The files that a result can be saved as."""

import json
import re
from collections.abc import Callable
from pathlib import PurePosixPath

from covfuse.model.model import Model
from covfuse.model.prediction import BACKBONE_TITLES
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports.dicom import dicom_zip
from covfuse.reports.overlay import overlay, png_bytes, with_legend
from covfuse.reports.pdf import report_pdf
from covfuse.reports.records import result_record
from covfuse.reports.slice_table import slices_csv
from covfuse.scans.series import Series
from covfuse.scans.window import display_grey
from covfuse.ui.scan.scoring import Scoring


def _json(result: SeriesPrediction, model: Model) -> bytes:
    return json.dumps(result_record(result, model.version), indent=1).encode()


REPORTS: dict[str, Callable[[SeriesPrediction, Model], bytes]] = {
    "report.pdf": lambda result, model: report_pdf(result, model.version, model.info.thresholds),
    "slices.csv": lambda result, model: slices_csv(result, model.version),
    "result.json": _json,
    "dicom.zip": lambda result, model: dicom_zip(result, model.version),
}
"""By the end of the file's name."""


def overlay_png(scoring: Scoring, index: int, backbone: str, opacity: float) -> bytes:
    """Lossless: the slice pixel for pixel, above the colour scale and the notice."""
    prediction = scoring.predictions[index]
    assert prediction.heat
    heat = prediction.heat.place(backbone, prediction.shape)
    picture = overlay(display_grey(scoring.series.read(index)), heat, opacity)
    return png_bytes(with_legend(picture, BACKBONE_TITLES[backbone]))


def file_name(series: Series, ending: str) -> str:
    name = PurePosixPath(series.name).name
    stem = re.sub(r"(?i)(\.(png|jpe?g|tiff?|bmp|dcm|nii|gz|zip))+$", "", name)
    return "-".join([*re.findall(r"\w+", stem[:60]), ending])
