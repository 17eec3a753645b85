"""Figures for a terminal."""

from collections.abc import Sequence

from covfuse.model.bundle.schema import Figure
from covfuse.reports.figures import figure_groups


def figures_text(figures: Sequence[Figure]) -> str:
    lines = []
    for group, rows in figure_groups(figures).items():
        width = max(len(measure) for measure, _, _ in rows)
        lines += ["", group, *(f"  {m:{width}}  {value:24}  {basis}" for m, value, basis in rows)]
    return "\n".join(lines[1:])
