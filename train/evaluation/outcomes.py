"""Runs a model over labelled slices once, keeping only what the figures need."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image
from tqdm import tqdm

from covfuse.errors import InputError
from covfuse.model.prediction import Refusal, Verdict
from covfuse.scans.read import read_slice
from covfuse.scans.window import display_grey
from train.data.blocks import likely_patients
from train.data.lookalikes import thumbnail
from train.data.masks import MASK_KINDS, MaskKind, read_mask
from train.data.sample import Sample
from train.data.study import LABELS

if TYPE_CHECKING:
    from covfuse.model.model import Model
    from covfuse.model.prediction import Prediction


@dataclass(frozen=True)
class Overlap:
    """The model's mask against the marked one, in pixels."""

    both: int = 0
    found: int = 0
    marked: int = 0

    @classmethod
    def of(cls, prediction: "Prediction", kind: MaskKind, marked: np.ndarray) -> "Overlap":
        found = prediction.lung_mask if kind == "lung_mask" else prediction.opacity_mask
        return cls(int((found & marked).sum()), int(found.sum()), int(marked.sum()))

    def __add__(self, other: "Overlap") -> "Overlap":
        return Overlap(self.both + other.both, self.found + other.found, self.marked + other.marked)


@dataclass(frozen=True, eq=False, kw_only=True)
class Scored:
    """What the model made of a labelled slice or study."""

    is_covid: bool | None
    patient: str
    """Unique across sources. Without an ID, a run of neighbouring files."""
    has_patient_id: bool = True
    verdict: Verdict
    p_covid: float | None = None
    reason: str | None = None
    """Why it was refused, could not be read, or is uncertain."""
    is_readable: bool = True
    """What could not be read counts as refused."""
    overlaps: dict[MaskKind, Overlap] = field(default_factory=dict)
    """For each kind of mask that was given."""

    @property
    def is_decided(self) -> bool:
        return self.verdict in ("COVID", "non-COVID")

    @property
    def is_right(self) -> bool:
        return self.verdict == LABELS[self.is_covid]

    @property
    def is_wrong(self) -> bool:
        """Whether the verdict contradicts the label."""
        return self.is_covid is not None and self.verdict == LABELS[not self.is_covid]


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome(Scored):
    """Of one slice, scored alone."""

    sample: Sample
    refusal: Refusal | None = None
    backbone_p_covid: dict[str, float] = field(default_factory=dict)
    shows_heat: bool = False
    peak_in_lesion: dict[str, bool] = field(default_factory=dict)
    thumbnail: np.ndarray | None = None

    @property
    def has_lesion(self) -> bool | None:
        """None without a lesion mask."""
        lesion = self.overlaps.get("lesion_mask")
        return None if lesion is None else lesion.marked > 0

    @property
    def severity(self) -> int | None:
        grade = self.sample.extras.get("severity", "")
        return int(grade) if grade in tuple("01234") else None


def predict_samples(
    model: "Model", samples: Sequence[Sample], *, as_pictures: bool = False
) -> list[Outcome]:
    """With `as_pictures`, Hounsfield units are first exported as a viewer would."""
    pairs = zip(samples, likely_patients(samples), strict=True)
    return [
        _outcome(model, sample, patient, as_pictures)
        for sample, patient in tqdm(pairs, "Scoring", len(samples), unit="slice", disable=None)
    ]


def _outcome(model: "Model", sample: Sample, patient: str, as_picture: bool) -> Outcome:
    labelled = partial(
        Outcome,
        sample=sample,
        is_covid=sample.is_covid,
        patient=patient,
        has_patient_id=sample.block is None,
    )
    try:
        scan = read_slice(sample.path)
    except InputError as error:
        return labelled(verdict="refused", reason=str(error), is_readable=False)
    is_exported = as_picture and scan.is_hounsfield
    prediction = model.predict(Image.fromarray(display_grey(scan)) if is_exported else scan)
    masks = {
        kind: read_mask(path, prediction.shape) > 0.5
        for kind in MASK_KINDS
        if (path := getattr(sample, kind))
    }
    lesion = masks.get("lesion_mask")
    return labelled(
        verdict=prediction.verdict,
        p_covid=prediction.p_covid,
        reason=prediction.reason,
        overlaps={kind: Overlap.of(prediction, kind, mask) for kind, mask in masks.items()},
        refusal=prediction.refusal,
        backbone_p_covid=prediction.backbone_p_covid,
        shows_heat=prediction.shows_heat,
        peak_in_lesion={}
        if lesion is None or not lesion.any()
        else {name: _peak_in(heat, lesion) for name, heat in prediction.maps.items()},
        thumbnail=thumbnail(scan),
    )


def _peak_in(heat: np.ndarray, lesion: np.ndarray) -> bool:
    """A peak that is cut flat at the top of the scale must lie mostly inside. A blank has none."""
    return bool(heat.max() > 0 and lesion[heat >= heat.max() * (1 - 1e-6)].mean() > 0.5)
