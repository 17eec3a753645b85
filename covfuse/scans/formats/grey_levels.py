"""Works out what a file's numbers mean where nothing says: Hounsfield units, or just grey."""

from dataclasses import dataclass

import numpy as np

AIR_HU = -1024
TISSUE_HU = (-150, 150)
HOUNSFIELD_OFFSETS = (0, 1024, 8192, 32768)
"""What scanners and exporters add to make Hounsfield units positive."""


@dataclass(frozen=True)
class Levels:
    """pixels = (values - offset) * scale, as one of the types that a Slice holds."""

    dtype: type[np.int16 | np.uint8 | np.uint16]
    offset: float = 0
    scale: float = 1
    is_wrapped: bool = False
    """Signed values were saved as unsigned ones."""

    @property
    def is_hounsfield(self) -> bool:
        return self.dtype is np.int16

    def apply(self, values: np.ndarray) -> np.ndarray:
        if self.is_wrapped:
            values = values.astype(np.int16)
        lowest = AIR_HU if self.is_hounsfield else 0
        if values.dtype != self.dtype or self.offset or self.scale != 1:
            with np.errstate(all="ignore"):
                values = np.rint((values.astype(np.float32) - self.offset) * self.scale)
            values[~np.isfinite(values)] = lowest
        return values.clip(lowest, np.iinfo(self.dtype).max).astype(self.dtype, "C", copy=False)


HOUNSFIELD = Levels(np.int16)
INTERCEPT_TWICE = Levels(np.int16, offset=AIR_HU)


def guess_levels(values: np.ndarray) -> Levels:
    if values.dtype == np.uint8:
        return Levels(np.uint8)
    finite = values[np.isfinite(values)]
    if not finite.size:
        return Levels(np.uint8)
    low, high = float(finite.min()), float(finite.max())
    sample = finite[:: finite.size // 100_000 + 1].astype(np.float64)
    if low >= 0:
        for step in (1, 1 / 255, 257, 256):  # 8-bit grey, in another type
            if high / step < 255.5 and np.allclose(sample / step, np.rint(sample / step), 0, 1e-3):
                return Levels(np.uint8, scale=1 / step)
    is_16_bit = values.dtype.kind != "f" and low >= 0 and high <= 65535
    if is_16_bit and high > 32767:
        offset = _body_offset(sample.astype(np.uint16).view(np.int16))
        if offset is not None:
            return Levels(np.int16, offset, is_wrapped=True)
    if has_intercept_twice(sample):
        return INTERCEPT_TWICE
    if (offset := _body_offset(sample)) is not None:
        return Levels(np.int16, offset)
    if low < -500 and _share(sample, -3100, 3100) > 0.6:
        # A scanner's raw numbers are negative only in their padding, and have tissue at 1024.
        is_raw = _share(sample, -990, -200) < 0.001 and _share(sample - 1024, *TISSUE_HU) > 0.05
        return Levels(np.int16, 1024 * is_raw)
    return Levels(np.uint16) if is_16_bit else Levels(np.uint16, low, 65535 / (high - low or 1))


def has_intercept_twice(values: np.ndarray) -> bool:
    """Whether soft tissue lies where air should, with lung or gas far below it."""
    return (
        _share(values, *TISSUE_HU) < 0.02
        and _share(values, -1900, -1300) > 0.002
        and _share(values - AIR_HU, *TISSUE_HU) > 0.05
    )


def _body_offset(values: np.ndarray) -> int | None:
    return next((n for n in HOUNSFIELD_OFFSETS if shows_a_body(values - np.float32(n))), None)


def _share(values: np.ndarray, above: float, below: float) -> float:
    return float(np.mean((values > above) & (values < below)))


def shows_a_body(hounsfield: np.ndarray) -> bool:
    """Whether air, soft tissue and bone are all where the Hounsfield scale puts them."""
    air = np.mean(hounsfield < -700)
    tissue = _share(hounsfield, *TISSUE_HU)
    dense = np.mean(hounsfield > TISSUE_HU[1])
    return bool(air > 0.1 and tissue > 0.1 and 0 < dense < tissue / 2 and air + tissue > 0.7)
