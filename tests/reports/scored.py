"""Phantom scans with made-up predictions, so that no test of a report depends on the weights."""

from dataclasses import replace

import numpy as np

from covfuse.model.bundle.schema import Thresholds
from covfuse.model.prediction import Heat, LungArea, Prediction, Refusal
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.model.series_rule import judge_series
from covfuse.scans.phantom import phantom_volume
from covfuse.scans.upload import read_upload
from tests.scans.files import STUDY_UID, write_dicom

VERSION = "test-1a2b3c"
THRESHOLDS = Thresholds(low=0.3, high=0.7)
PATIENT = {"PatientName": "Müller^Zoë", "PatientID": "MRN-48213", "PatientBirthDate": "19610423"}
HEADER = {"SpecificCharacterSet": "ISO_IR 100", "StudyDate": "20200401"}


def prediction_of(phantom):
    shape = phantom.lung.shape
    if phantom.lung.mean() < 0.01:
        return Prediction("refused", shape, refusal=Refusal.NO_LUNG)
    p_covid = float(min(0.1 + 5 * phantom.lesion.sum() / phantom.lung.sum(), 0.97))
    lesion = phantom.lesion.astype(np.float32)
    right, left = (
        LungArea(lung.sum(), lesion.sum())
        for lung, lesion in zip(np.hsplit(phantom.lung, 2), np.hsplit(lesion, 2), strict=True)
    )
    return Prediction(
        THRESHOLDS.verdict(p_covid),
        shape,
        p_covid,
        backbone_p_covid={"vgg16": np.float32(0.75), "resnet50": 0.25},
        right_lung=right,
        left_lung=left,
        heat=Heat(
            {"vgg16": lesion, "resnet50": 0.6 * lesion},
            phantom.lung * np.uint8(255),
            np.eye(2, 3),
        ),
    )


def scored_series(folder, slices=5, size=96, **tags):
    """A COVID series whose first and last slices have no lung."""
    phantoms = phantom_volume(diseased=True, slices=slices, size=size)
    for number, phantom in enumerate(phantoms, 1):
        own = {"SOPInstanceUID": f"{STUDY_UID}.1.{number}", "PixelSpacing": [4, 4]}
        scan, header = phantom.scan, HEADER | PATIENT | own | tags
        write_dicom(folder / f"{number}.dcm", scan.pixels, scan.position_mm, **header)
    (series,) = read_upload(folder.parent).series
    predictions = tuple(map(prediction_of, phantoms))
    keys = (slices // 2, slices // 2 + 1)
    warnings = ("A gap of 20 mm.",)
    return SeriesPrediction(series, predictions, "COVID", 0.91, None, warnings, keys, 0.24, 0.18)


def scored_slice(path, phantom, **changes):
    phantom.picture().save(path)
    (series,) = read_upload(path).series
    prediction = replace(prediction_of(phantom), **changes)
    return judge_series(series, [prediction], THRESHOLDS)
