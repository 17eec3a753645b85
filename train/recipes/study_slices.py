"""Turns studies that have only a patient's label into slices to train on.

A non-COVID label is true of every slice. A COVID label is true only of slices with a lesion, so
a mask or the starting model picks those out, and the rest get no label from the patient.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image
from pydantic import TypeAdapter
from pydicom import Dataset, FileMetaDataset, uid
from tqdm import tqdm

from covfuse.errors import InputError
from covfuse.files import atomic_write
from covfuse.model.prediction import Prediction
from covfuse.scans.series import Series
from covfuse.scans.slice import Slice
from train.data.masks import MASK_KINDS, study_masks
from train.data.sample import Sample
from train.data.study import Study
from train.evaluation.study_outcomes import scored_chest, study_fingerprint
from train.hardware import spread

if TYPE_CHECKING:
    from covfuse.model.model import Model

STEP_MM = 5
"""Closer slices add little but cost."""
OPAQUE_SHARE = 0.02
"""Of a slice's lungs. With less, the slice may well be clear."""

_AS_JSON = TypeAdapter(list[Sample])


def training_slices(model: "Model", studies: Sequence[Study], cache: Path) -> list[Sample]:
    """Every process calls this. Each study is read once, and remembered in `cache`."""

    def share_of(mine: Sequence[Study]) -> list[list[Sample]]:
        progress = tqdm(mine, "Studies", disable=None if mine else True)
        return [_cached(model, study, cache) for study in progress]

    return [sample for samples in spread(share_of, studies) for sample in samples]


def slice_labels(predictions: Sequence[Prediction], is_covid: bool) -> list[bool | None]:
    """Without masks. Opacity on one slice alone is more often a dome or an apex than a lesion."""
    if not is_covid:
        return [None if each.p_covid is None else False for each in predictions]
    opaque = np.pad([(each.affected_share or 0) >= OPAQUE_SHARE for each in predictions], 1)
    return [True if is_so else None for is_so in opaque[1:-1] & (opaque[:-2] | opaque[2:])]


def _cached(model: "Model", study: Study, cache: Path) -> list[Sample]:
    folder = cache.resolve() / "studies" / study_fingerprint(model, study)
    listing = folder / "slices.json"
    if not listing.exists():
        folder.mkdir(parents=True, exist_ok=True)
        try:
            samples = _slices(model, study, folder)
        except InputError as error:
            raise InputError(f"{study.name} can't be trained on. {error}") from error
        with atomic_write(listing) as draft:
            draft.write_bytes(_AS_JSON.dump_json(samples))
    return _AS_JSON.validate_json(listing.read_bytes())


def _slices(model: "Model", study: Study, folder: Path) -> list[Sample]:
    with scored_chest(model, study) as (result, _):
        if result.verdict == "refused":
            raise InputError(result.reason)
        series = result.series
        kept = [index for index in _thinned(series) if not result.slices[index].refusal_detail]
        guessed = slice_labels([result.slices[index] for index in kept], study.is_covid)
        labels = dict(zip(kept, guessed, strict=True))
        masks: dict[int, dict] = {index: {} for index in kept}
        for kind in MASK_KINDS:
            for index, mask in study_masks(study, series, kind):
                if index in masks:
                    masks[index][kind] = folder / f"{kind}-{index}.png"
                    Image.fromarray(mask).save(masks[index][kind])
                    if kind == "lesion_mask" and result.slices[index].p_covid is not None:
                        labels[index] = study.is_covid and bool(mask.any())
        sample = partial(
            Sample, source=study.source, patient=study.patient, patient_is_covid=study.is_covid
        )
        return [
            sample(path=_own_file(study, series, index, folder), is_covid=label, **masks[index])
            for index, label in labels.items()
        ]


def _thinned(series: Series) -> list[int]:
    positions_mm = series.positions_mm
    step_mm = np.median(-np.diff(positions_mm)) if positions_mm and len(series) > 1 else STEP_MM
    return list(range(0, len(series), max(1, round(STEP_MM / step_mm))))


def _own_file(study: Study, series: Series, index: int, folder: Path) -> Path:
    """The slice's file. One from a volume or an archive is written to `folder`."""
    frame = series.frames[index]
    if frame.number is None and any(map(frame.path.is_relative_to, study.paths)):
        return frame.path
    scan = series.read(index)
    if not scan.is_hounsfield:
        Image.fromarray(scan.pixels).save(path := folder / f"{index}.png")
    else:
        _as_dicom(scan, index, folder.name).save_as(
            path := folder / f"{index}.dcm", enforce_file_format=True
        )
    return path


def _as_dicom(scan: Slice, index: int, series_key: str) -> Dataset:
    """With just the geometry that makes the slices a series again, and nothing of the patient."""
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.SOPClassUID, dataset.Modality = uid.CTImageStorage, "CT"
    dataset.StudyInstanceUID = dataset.SeriesInstanceUID = uid.generate_uid(
        entropy_srcs=[series_key]
    )
    dataset.InstanceNumber = index + 1
    dataset.RescaleSlope, dataset.RescaleIntercept = 1, 0
    if scan.spacing_mm:
        dataset.PixelSpacing = [round(each, 5) for each in scan.spacing_mm]
    if scan.position_mm is not None:
        dataset.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
        dataset.ImagePositionPatient = [0, 0, round(scan.position_mm, 3)]
    dataset.set_pixel_data(scan.pixels, "MONOCHROME2", 16, generate_instance_uid=False)
    dataset.SOPInstanceUID = uid.generate_uid(entropy_srcs=[series_key, str(index)])
    return dataset
