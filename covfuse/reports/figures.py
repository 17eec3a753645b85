"""A bundle's figures as the About tab, the model card and evaluation reports show them."""

from collections.abc import Sequence

from covfuse.model.bundle.schema import Figure


def figure_groups(figures: Sequence[Figure]) -> dict[str, list[tuple[str, str, str]]]:
    """Under each heading, rows of measure, value with its interval, and basis."""
    groups: dict[str, list[tuple[str, str, str]]] = {}
    for figure in figures:
        groups.setdefault(figure.group, []).append((figure.measure, _value(figure), figure.basis))
    return groups


def _value(figure: Figure) -> str:
    show = "{:.1%}".format if figure.unit == "share" else "{:.3f}".format
    interval = f" ({' to '.join(map(show, figure.interval))})" if figure.interval else ""
    return show(figure.value) + interval
