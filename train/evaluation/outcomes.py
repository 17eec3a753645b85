"""Runs a model over labelled slices once, keeping only what the measures need."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from covfuse.errors import InputError
from covfuse.model.prediction import Verdict
from covfuse.scans.read import read_slice
from train.data.blocks import likely_patients
from train.data.lookalikes import thumbnail
from train.data.masks import read_mask
from train.data.sample import Sample

if TYPE_CHECKING:
    from covfuse.model.model import Model


@dataclass(frozen=True, eq=False)
class Outcome:
    sample: Sample
    patient: str
    """Unique across sources. Without an ID, a run of neighbouring files."""
    verdict: Verdict
    p_covid: float | None = None
    reason: str | None = None
    """Why it was refused or could not be read."""
    backbone_p_covid: dict[str, float] = field(default_factory=dict)
    shows_heat: bool = False
    has_lesion: bool | None = None
    """None without a lesion mask."""
    peak_in_lesion: dict[str, bool] = field(default_factory=dict)
    thumbnail: np.ndarray | None = None
    """None where the file could not be read. Such a slice counts as refused."""

    @property
    def is_readable(self) -> bool:
        return self.thumbnail is not None

    @property
    def is_decided(self) -> bool:
        return self.verdict in ("COVID", "non-COVID")


def predict_samples(model: "Model", samples: Sequence[Sample]) -> list[Outcome]:
    pairs = zip(samples, likely_patients(samples), strict=True)
    return [
        _outcome(model, sample, patient)
        for sample, patient in tqdm(pairs, "Scoring", len(samples), unit="slice", disable=None)
    ]


def _outcome(model: "Model", sample: Sample, patient: str) -> Outcome:
    try:
        scan = read_slice(sample.path)
    except InputError as error:
        return Outcome(sample, patient, "refused", reason=str(error))
    prediction = model.predict(scan)
    lesion = read_mask(sample.lesion_mask, prediction.shape) > 0.5 if sample.lesion_mask else None
    return Outcome(
        sample=sample,
        patient=patient,
        verdict=prediction.verdict,
        p_covid=prediction.p_covid,
        reason=prediction.reason,
        backbone_p_covid=prediction.backbone_p_covid,
        shows_heat=prediction.shows_heat,
        has_lesion=None if lesion is None else bool(lesion.any()),
        peak_in_lesion={}
        if lesion is None
        else {n: _peak_in(m, lesion) for n, m in prediction.maps.items()},
        thumbnail=thumbnail(scan),
    )


def _peak_in(heat: np.ndarray, lesion: np.ndarray) -> bool:
    """A peak that is cut flat at the top of the scale must lie mostly inside. A blank has none."""
    return bool(heat.max() > 0 and lesion[heat >= heat.max() * (1 - 1e-6)].mean() > 0.5)
