"""The JSON half of a bundle."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, model_validator

FORMAT_VERSION = 1
INFO_FILE = "bundle.json"
WEIGHTS_FILE = "model.safetensors"


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Thresholds(Record):
    """`non-COVID` below `low`, `COVID` from `high` up, `uncertain` between them."""

    low: float = Field(ge=0, le=1)
    high: float = Field(ge=0, le=1)

    @model_validator(mode="after")
    def _ordered(self) -> "Thresholds":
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


class Architecture(Record):
    """All that is needed to build the network before its weights load."""

    kind: Literal["evidence", "paper"]
    input_shape: tuple[int, int]
    """Rows and columns that the backbones see."""
    hidden_units: int
    vgg_widths: tuple[int, ...] = ()
    """Kind "evidence": channels of conv1_1 to conv4_3."""
    reduced_features: int = 0
    """Kind "paper": how many linear combinations of the 6144 features the MLP reads."""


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
