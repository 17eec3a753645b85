"""One labelled study on disk, and what tells a whole scan from a few chosen slices."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from covfuse.errors import InputError
from covfuse.scans.discovery.groups import grouped
from covfuse.scans.series import Series
from covfuse.scans.upload import Upload, read_upload
from train.data.sample import Sample

LABELS = {True: "COVID", False: "non-COVID", None: ""}
FEWEST_SLICES = 10
SHORTEST_MM = 150
WIDEST_GAP_STEPS = 3
FEWEST_PICTURES = 24
"""Of a stack whose files give no positions."""


@dataclass(frozen=True)
class Study:
    name: str
    """As its table or its class folder spells it."""
    paths: tuple[Path, ...]
    """A folder, an archive or a volume, or the files of its slices."""
    source: str
    """The data set's name: its folder's."""
    is_covid: bool
    """The patient's label. It says nothing about any one slice."""
    patient: str
    diagnosis: str = ""
    lung_mask: Path | None = None
    """A volume, or a folder with a picture for each slice."""
    lesion_mask: Path | None = None
    slices: tuple[Sample, ...] = ()
    """Where a manifest lists the slices, with labels and masks of their own."""


def chest_series(upload: Upload) -> list[Series]:
    """A study's series, the likeliest chest first. Among pictures that is the longest stack."""
    pictures = [series for series in upload.series if series.frames[0].format == "picture"]
    scans = [series for series in upload.series if series not in pictures]
    return scans + sorted(pictures, key=len, reverse=True)


def holds_whole_scan(paths: Sequence[Path]) -> bool:
    """Whether the files run through a chest in even steps."""
    try:
        with read_upload(paths) as upload:
            series = chest_series(upload)[0]
    except InputError:
        return False
    if series.positions_mm is None:
        return len(series) >= FEWEST_PICTURES
    steps_mm = -np.diff(series.positions_mm)
    return bool(
        len(series) >= FEWEST_SLICES
        and steps_mm.sum() >= SHORTEST_MM
        and steps_mm.max() <= WIDEST_GAP_STEPS * np.median(steps_mm)
    )


def patients_as_studies(samples: Sequence[Sample]) -> list[Study]:
    """Each patient's slices together. One COVID slice makes a COVID patient."""
    known = (sample for sample in samples if sample.block is None)
    studies = []
    for slices in grouped(known, lambda sample: (sample.source, sample.patient)):
        first, labels = (
            slices[0],
            {s.is_covid for s in slices} | {s.patient_is_covid for s in slices},
        )
        if labels - {None}:
            name, paths = f"{first.source}/{first.patient}", tuple(each.path for each in slices)
            study = Study(
                name, paths, first.source, True in labels, first.patient, slices=tuple(slices)
            )
            studies.append(study)
    return studies


def whole_scans(samples: Sequence[Sample]) -> list[Study]:
    """The patients whose slices make up a whole scan, or were labelled as one study."""
    return [
        study
        for study in patients_as_studies(samples)
        if study.slices[0].patient_is_covid is not None
        or (len(study.paths) >= FEWEST_SLICES and holds_whole_scan(study.paths))
    ]
