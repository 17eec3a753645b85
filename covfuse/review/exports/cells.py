"""How figures are written in the tables."""

from collections.abc import Iterable

from covfuse.review.stats.accuracy import Measure
from covfuse.review.stats.estimate import Estimate
from covfuse.review.stats.results import Quartiles

NONE = "\N{EN DASH}"


def number(value: float | None, measure: Measure | None = None) -> str:
    if value is None:
        return NONE
    if measure in ("sensitivity", "specificity"):
        return f"{value:.1%}"
    return f"{value:.3f}" if measure else f"{round(value, 2) + 0:.2f}"


def with_interval(estimate: Estimate, measure: Measure | None = None) -> str:
    if estimate.interval is None:
        return number(estimate.value, measure)
    low, high = (number(end, measure).rstrip("%") for end in estimate.interval)
    return f"{number(estimate.value, measure)} ({low} to {high})"


def difference(estimate: Estimate, measure: Measure) -> str:
    if estimate.value is None:
        return NONE
    scale, digits, unit = (1, 3, "") if measure == "auc" else (100, 1, " points")
    value, *ends = (
        f"{round(scale * figure, digits) + 0:+.{digits}f}"
        for figure in (estimate.value, *(estimate.interval or ()))
    )
    return f"{value}{unit} ({' to '.join(ends)})" if ends else f"{value}{unit}"


def p_value(p: float | None) -> str:
    if p is None:
        return NONE
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def out_of(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})" if total else NONE


def quartiles(summary: Quartiles | None) -> str:
    if summary is None:
        return NONE
    return f"{summary.median:.1f} ({summary.lower:.1f} to {summary.upper:.1f})"


def sentences(notes: Iterable[str | None]) -> str:
    """Each once, in order."""
    return " ".join(dict.fromkeys(filter(None, notes)))
