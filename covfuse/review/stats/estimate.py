"""A statistic with its uncertainty, or the reason that there is none."""

from dataclasses import dataclass

from scipy.special import stdtrit

CONFIDENCE = 0.95
NO_SPREAD = 1e-14
"""A variance below this is rounding error."""


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    interval: tuple[float, float] | None = None
    cases: int = 0
    """How many it rests on."""
    note: str | None = None
    """Why the value or the interval is missing, or is not the usual one."""


def half_width(variance: float, degrees_of_freedom: float = float("inf")) -> float:
    return float(stdtrit(min(degrees_of_freedom, 1e9), (1 + CONFIDENCE) / 2) * variance**0.5)


def clipped(value: float, half: float, lowest: float) -> tuple[float, float]:
    """An interval around a statistic that lies between `lowest` and 1."""
    return max(value - half, lowest), min(value + half, 1.0)
