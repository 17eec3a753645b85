"""Overlays as Secondary Capture images, one series for each backbone."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import highdicom as hd
import numpy as np
from pydicom import Dataset

from covfuse.model.prediction import BACKBONE_TITLES
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports.dicom.study import MANUFACTURER, TargetStudy
from covfuse.reports.overlay import with_legend, with_notice
from covfuse.reports.panels import ORIGINAL, finding_strip, has_known_sides, panels
from covfuse.reports.summary import summarise
from covfuse.reports.wording import DEVICE_CAVEAT
from covfuse.scans.workers import map_ahead

SPREAD_SLICES = 40
"""This many slices, spread evenly through the lungs, are captured besides the key slices."""
_SERIES_NUMBERS = {title: 9001 + n for n, title in enumerate([*BACKBONE_TITLES.values(), ORIGINAL])}


def secondary_captures(
    result: SeriesPrediction, study: TargetStudy, model_version: str
) -> Iterator[tuple[int, str, Dataset]]:
    """Each picture with its slice's index and a file name, from the head down."""
    series_uids: dict[str, str] = defaultdict(hd.UID)
    chosen = _chosen(result)
    drawn = map_ahead(partial(_pictures, result), chosen, ahead=2)
    for index, pictures in zip(chosen, drawn, strict=True):
        source = study.source_image(index)
        for title, pixels in pictures.items():
            shown = "not scored" if title == ORIGINAL else f"{title} Grad-CAM"
            capture = hd.sc.SCImage(
                pixels,
                photometric_interpretation="RGB",
                bits_allocated=8,
                coordinate_system="PATIENT",
                patient_orientation=("L", "P"),
                study_instance_uid=study.uid,
                series_instance_uid=series_uids[title],
                series_number=_SERIES_NUMBERS[title],
                series_description=f"covfuse {shown} (research only)",
                sop_instance_uid=hd.UID(),
                instance_number=index + 1,
                manufacturer=MANUFACTURER,
                software_versions=model_version[-64:],
            )
            capture.ConversionType = "WSD"
            capture.BodyPartExamined = "CHEST"
            capture.ImageComments = " ".join(filter(None, (DEVICE_CAVEAT, study.link_warning)))
            if not has_known_sides(result, index):
                capture.PatientOrientation = []
            if source:
                capture.SourceImageSequence = [
                    _reference(source, result.series.frames[index].number)
                ]
            yield index, f"{title.lower()}_{index + 1:04d}.dcm", capture


def _chosen(result: SeriesPrediction) -> list[int]:
    scored = [index for index, prediction in enumerate(result.slices) if prediction.heat]
    spread = np.linspace(0, len(scored) - 1, min(len(scored), SPREAD_SLICES)).round().astype(int)
    return sorted({*(scored[place] for place in spread), *summarise(result).key_slices})


def _pictures(result: SeriesPrediction, index: int) -> dict[str, np.ndarray]:
    """The overlays, or the original where there are none."""
    finding = finding_strip(result, index)
    pictures = {title: np.vstack([p, finding]) for title, p in panels(result, index).items()}
    original = pictures.pop(ORIGINAL)
    overlays = {title: with_legend(pixels, title) for title, pixels in pictures.items()}
    return overlays or {ORIGINAL: with_notice(original)}


def _reference(source: Dataset, frame: int | None) -> Dataset:
    reference = Dataset()
    reference.ReferencedSOPClassUID = source.SOPClassUID
    reference.ReferencedSOPInstanceUID = source.SOPInstanceUID
    if frame is not None:
        reference.ReferencedFrameNumber = frame + 1
    return reference
