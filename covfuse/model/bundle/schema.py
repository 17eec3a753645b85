"""The JSON half of a bundle."""

import hashlib
import json
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, model_validator

FORMAT_VERSION = 2
INFO_FILE = "bundle.json"
WEIGHTS_FILE = "model.safetensors"


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Band(Record):
    """`non-COVID` below `low`, `COVID` from `high` up, `uncertain` between them."""

    low: float = Field(ge=0, le=1)
    high: float = Field(ge=0, le=1)

    @model_validator(mode="after")
    def _ordered(self) -> "Band":
        if self.low > self.high:
            raise ValueError("the low threshold is above the high one")
        return self

    def verdict(self, p_covid: float) -> Literal["COVID", "non-COVID", "uncertain"]:
        if p_covid >= self.high:
            return "COVID"
        return "non-COVID" if p_covid < self.low else "uncertain"


class Calibration(Record):
    """p_covid = sigmoid(slope * logit + intercept)."""

    slope: float = Field(default=1.0, gt=0)
    intercept: float = 0.0

    def p_covid(self, logits: ArrayLike) -> np.ndarray:
        return np.exp(-np.logaddexp(0, -self.slope * np.asarray(logits, float) - self.intercept))


class SeriesRule(Band):
    """Calibrates, on patients, the share of the lungs with evidence that neighbours bear out."""

    calibration: Calibration
    """Of `score`."""
    least_share: float = Field(gt=0)
    """Shares far below this all count as none."""

    def score(self, share: ArrayLike) -> np.ndarray:
        return np.log(np.asarray(share, float) + self.least_share)


class Thresholds(Band):
    """A slice's thresholds, and a series'."""

    series: SeriesRule | None = None
    """Without it, a series has the probability that a fifth of its lung volume reaches."""

    @property
    def for_series(self) -> Band:
        return self.series or self


class Preprocessing(Record):
    """How a slice becomes a crop. Lengths are in pixels of the lung finder's view or of the crop.

    The defaults are those of format 1, and never change: stored bundles and their versions rest on
    them. A new setting's default is whatever the code did before it.
    """

    range_hu: tuple[int, int] = (-1024, 250)
    stretch_percentiles: tuple[float, float] = (2, 98)
    """Of the image: what the lung finder sees as black and as white."""
    close_view_scale: PositiveFloat = 1.2
    """The finder's second view, against the lungs that its first one found."""
    speck_share: float = 0.05
    speck_px: int = 12
    """A piece of lung is dropped if it is under this area, or that share of the largest piece."""
    crop_scale: PositiveFloat = 1.04
    """The crop, against the lungs."""
    least_frame_share: float = 0.5
    """Neither the second view nor the crop is narrower than this share of the image."""
    least_lung_share: float = 0.04
    """Of the crop. A slice with less is outside the lungs."""
    darkest_percentile: float = Field(default=3, ge=0, le=100)
    """Of the lungs: the grey that becomes 0."""
    aerated_hu: float | None = None
    """In Hounsfield units, that grey is never taken to be above this."""
    tissue_ring_px: tuple[PositiveInt, PositiveInt] = (5, 17)
    """The median grey between these two dilations of the lungs becomes 1."""
    lowest_level: float = -0.15
    kept_margin_px: PositiveInt = 6
    """Whatever lies further from the lungs is erased."""
    gates_series_once: bool = False
    """Whether the gate judges a series as a whole, or each of its slices."""


class FinderShape(Record):
    widths: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt, PositiveInt]
    """The decoder's channels, from its output down to its coarsest level."""
    upscale: Literal[1, 2]
    """The masks are half the view's size, times this."""
    finds_effusion: bool


class Architecture(Record):
    """All that is needed to build the network before its weights load."""

    kind: Literal["evidence", "paper"]
    input_shape: tuple[int, int]
    """Rows and columns that the backbones see."""
    hidden_units: int
    lung_finder: FinderShape = FinderShape(
        widths=(24, 32, 64, 96, 128), upscale=2, finds_effusion=True
    )
    reduced_features: int = 0
    """How many linear combinations of the backbones' features the MLP reads. 0 for one each."""
    vgg_widths: tuple[int, ...] = ()
    """Channels of conv1_1 to conv4_3. This and the rest are for kind "evidence"."""
    detail_width: int = 0
    """Channels of the decoder that doubles the maps' resolution. 0 for none."""
    least_pooled_share: float = 0.0
    """Smaller lungs are pooled as if they filled this share of the crop."""
    texture_probes: bool = False
    """Whether the MLP also reads a linear probe of each backbone, which no map shows."""


class DataCredit(Record):
    name: str
    use: str
    credit: str
    licence: str


class Figure(Record):
    """One measured result, as the About tab and the model card show it."""

    group: str
    """A heading, such as "Unseen sites". Groups are shown in the order they first appear."""
    measure: str
    value: float
    unit: Literal["share", "number"]
    interval: tuple[float, float] | None = None
    """95%."""
    basis: str
    """What it was measured on, with counts."""


class BundleInfo(Record):
    format_version: int = FORMAT_VERSION
    name: str
    labels: tuple[str, str] = ("non-COVID", "COVID")
    architecture: Architecture
    preprocessing: Preprocessing = Preprocessing()
    calibration: Calibration = Calibration()
    thresholds: Thresholds
    int8_ceilings: dict[str, dict[str, PositiveFloat]] = {}
    """By backbone, then by ReLU. A backbone without them always runs in 32 bits."""
    weights_sha256: str = ""
    licence: str = "cc-by-nc-sa-4.0"
    data: tuple[DataCredit, ...] = ()
    figures: tuple[Figure, ...] = ()
    known_failures: tuple[str, ...] = ()
    training: dict[str, Any] = {}
    """The recipe's settings and curves, for the record."""

    @property
    def version(self) -> str:
        """The name, and a hash of the weights and of every setting that can change an answer."""
        line, band = self.calibration, self.thresholds
        text = (
            f"{self.weights_sha256} slope={line.slope!r} intercept={line.intercept!r} "
            f"low={band.low!r} high={band.high!r}"
        )
        # What format 1 lacked counts only where it is used, so that its versions keep their names.
        later = self.preprocessing.model_dump(exclude_defaults=True)
        later |= {"series": band.series.model_dump()} if band.series else {}
        text += json.dumps(later, sort_keys=True) if later else ""
        return f"{self.name}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
