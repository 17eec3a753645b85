"""A study's results as pictures. Each phase has its own marker, as well as its own colour."""

import io
import textwrap
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import roc_curve

from covfuse.review.stats.accuracy import MEASURES
from covfuse.review.stats.estimate import Estimate
from covfuse.review.stats.ratings import present
from covfuse.review.stats.results import Results

_STYLES: dict[str, dict[str, Any]] = {
    "before": {"color": "#55626e", "marker": "o", "markerfacecolor": "white", "linestyle": "--"},
    "after": {"color": "#0b6aa8", "marker": "s", "linestyle": "-"},
    "model": {"color": "#c2551a", "marker": "D", "linestyle": ":"},
}
_OFFSETS = {"before": -0.16, "after": 0.16, "model": 0}
_WIDTH_INCHES = 9
_LABEL_CHARACTERS = 34
_DRAWING = threading.Lock()
"""Matplotlib is not thread-safe."""


@dataclass(frozen=True)
class Plot:
    title: str
    png: bytes
    description: str


def result_plots(results: Results) -> list[Plot]:
    """Those for which there is something to draw."""
    with _DRAWING:
        plots = [draw(results) for draw in (_accuracy, _roc, _switches, _categories, _time)]
    return [plot for plot in plots if plot]


def _accuracy(results: Results) -> Plot | None:
    rows = _labels(results.readers)
    points: list[tuple[int, str, Any]] = [
        (row, phase, found.readers[name].accuracy)
        for phase, found in results.phases.items()
        for row, name in enumerate(results.readers)
        if name in found.readers
    ]
    if len(rows) > 1:
        points += [
            (len(rows), phase, found.mean_accuracy) for phase, found in results.phases.items()
        ]
        rows.append("Mean of readers")
    if results.model:
        points.append((len(rows), "model", results.model.where_it_decides))
        rows.append("Model")
    if all(estimate.value is None for *_, accuracy in points for estimate in accuracy.values()):
        return None
    figure = _figure(1.2 + _rows_inches(rows))
    panels = figure.subplots(1, len(MEASURES), sharey=True)
    for axes, (measure, title) in zip(panels, MEASURES.items(), strict=True):
        for kind in _STYLES:
            _dots(
                axes,
                results,
                kind,
                {row: found[measure] for row, of, found in points if of == kind},
            )
        axes.set_title(title)
        axes.set_xlim(max(min(axes.get_xlim()[0], 0.5), -0.02), 1.02)
        _name_rows(axes, rows)
    return _plot(figure, "Accuracy", "Sensitivity, specificity and AUC, with 95% intervals.")


def _roc(results: Results) -> Plot | None:
    ratings = results.ratings
    suspicions: dict[str, np.ndarray] = {p: ratings.phases[p].suspicion for p in results.phases}
    suspicions["model"] = ratings.model_p_covid[None]
    # Steps are vertical, so the mean is taken along the diagonals, which cross each curve once.
    diagonals = np.linspace(0, 2, 401)
    figure = _figure(4.6)
    axes = figure.subplots()
    for kind, each in suspicions.items():
        curves = []
        for suspicion in each:
            used = present(suspicion) & present(ratings.truth)
            if len(set(ratings.truth[used])) == 2:
                false, true, _ = roc_curve(ratings.truth[used], suspicion[used])
                curves.append(np.interp(diagonals, false + true, true))
        if curves:
            mean = np.mean(curves, axis=0)
            style = {**_STYLES[kind], "marker": ""}
            axes.plot(diagonals - mean, mean, label=_title(results, kind), linewidth=2, **style)
    if not axes.lines:
        return None
    axes.plot((0, 1), (0, 1), color="#cfd6dc", linewidth=1, zorder=0)
    axes.set(xlabel="1 \N{MINUS SIGN} specificity", ylabel="Sensitivity", aspect="equal")
    return _plot(figure, "ROC curves", "The mean of the readers' curves, and the model's own.")


def _switches(results: Results) -> Plot | None:
    if not results.switches.right_before + results.switches.wrong_before:
        return None
    each = results.switches_by_reader
    rows = np.arange(len(each))
    figure = _figure(1.3 + _rows_inches(_labels(results.readers)))
    axes = figure.subplots()
    harmed, helped = (
        [-s.right_to_wrong for s in each.values()],
        [s.wrong_to_right for s in each.values()],
    )
    axes.barh(rows, harmed, 0.65, color="#c2551a", hatch="///", label="Right turned wrong")
    axes.barh(rows, helped, 0.65, color="#0b6aa8", label="Wrong turned right")
    reach = max(*helped, -min(harmed), 1) * 1.05
    axes.set(xlim=(-reach, reach), xlabel="Cases")
    axes.axvline(0, color="black", linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, symmetric=True))
    axes.xaxis.set_major_formatter(lambda count, _: f"{abs(count):.0f}")
    _name_rows(axes, _labels(results.readers))
    return _plot(figure, "Calls that changed", "Each reader's calls that turned right or wrong.")


def _categories(results: Results) -> Plot | None:
    if not results.phases:
        return None
    figure = _figure(2.8)
    axes = figure.subplots()
    places = np.array([6.5, 1, 2, 3, 4, 5])  # 0 stands apart: it is no degree of suspicion
    for phase in results.phases:
        answered = results.ratings.phases[phase].answered
        counts = np.bincount(answered[present(answered)].astype(int), minlength=len(places))
        colour = _STYLES[phase]["color"]
        style = {"edgecolor": colour, "color": _STYLES[phase].get("markerfacecolor", colour)}
        axes.bar(places + _OFFSETS[phase], counts, 0.3, label=_title(results, phase), **style)
    axes.set_xticks(places, ["0 (uninterpretable)", *"12345"])
    axes.set(xlabel="CO-RADS", ylabel="Reads")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return _plot(figure, "CO-RADS categories", "How often the readers gave each category.")


def _time(results: Results) -> Plot | None:
    if not any(found.seconds for found in results.phases.values()):
        return None
    figure = _figure(1.3 + _rows_inches(_labels(results.readers)))
    axes = figure.subplots()
    for phase, found in results.phases.items():
        times = {results.readers.index(name): r.seconds for name, r in found.readers.items()}
        spans = {row: Estimate(t.median, (t.lower, t.upper)) for row, t in times.items() if t}
        _dots(axes, results, phase, spans)
    axes.set(xlim=(0, None), xlabel="Seconds")
    _name_rows(axes, _labels(results.readers))
    return _plot(figure, "Time per case", "Each reader's median and quartiles.")


def _figure(height_inches: float) -> Figure:
    return Figure((_WIDTH_INCHES, height_inches), dpi=130, layout="constrained")


def _title(results: Results, kind: Any) -> str:
    return "Model" if kind == "model" else f"Readers {results.phase_titles[kind]}"


def _dots(axes: Axes, results: Results, kind: str, by_row: dict[int, Estimate]) -> None:
    known = {row + _OFFSETS[kind]: e for row, e in by_row.items() if e.value is not None}
    spans = [(row, *estimate.interval) for row, estimate in known.items() if estimate.interval]
    if spans:
        rows, lows, highs = np.transpose(spans)
        axes.hlines(rows, lows, highs, _STYLES[kind]["color"], linewidth=1.2)
    if known:
        values = np.array([estimate.value for estimate in known.values()])
        style = {**_STYLES[kind], "linestyle": ""}
        axes.plot(values, list(known), markersize=5, label=_title(results, kind), **style)


def _labels(readers: list[str]) -> list[str]:
    """A name in a script that the plots' font lacks gives way to its place in the tables."""
    glyphs = font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap()
    return [
        textwrap.fill(name, _LABEL_CHARACTERS)
        if all(ord(character) in glyphs for character in name)
        else f"Reader in row {place}"
        for place, name in enumerate(readers, 1)
    ]


def _rows_inches(labels: list[str]) -> float:
    lines = max((label.count("\n") + 1 for label in labels), default=1)
    return len(labels) * (0.13 + 0.17 * lines)


def _name_rows(axes: Axes, labels: list[str]) -> None:
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x", color="#e4e8ec")
    axes.set_axisbelow(True)


def _plot(figure: Figure, title: str, description: str) -> Plot:
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    place: dict[str, Any] = {"loc": "outside upper center", "ncols": 3, "frameon": False}
    figure.legend(entries.values(), entries, **place)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", pil_kwargs={"compress_level": 3})
    return Plot(title, buffer.getvalue(), description)
