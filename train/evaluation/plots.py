"""ROC, reliability and confusion plots, as PNG."""

import io
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from sklearn.metrics import roc_curve

from train.evaluation.cohorts import Cohort
from train.evaluation.metrics import auc, reliability

CLASSES = ("COVID", "non-COVID")
VERDICTS = ("COVID", "non-COVID", "uncertain", "refused")
_LINES = ("-", "--", "-.", ":")


def cohort_plots(cohorts: Sequence[Cohort]) -> dict[str, bytes]:
    """By file name. The curves need both classes."""
    plots: dict[str, bytes] = {}
    if ranked := [cohort for cohort in cohorts if cohort.has_both_classes]:
        plots |= {"roc.png": roc_plot(ranked), "reliability.png": _reliability(ranked)}
    if counts := {cohort.name: verdict_counts(cohort) for cohort in cohorts if cohort.labelled}:
        plots["confusion.png"] = confusion_plot(counts, VERDICTS)
    return plots


def write_plots(folder: Path, plots: dict[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for stale in ("roc.png", "reliability.png", "confusion.png"):
        (folder / stale).unlink(missing_ok=True)
    for name, content in plots.items():
        (folder / name).write_bytes(content)


def verdict_counts(cohort: Cohort) -> np.ndarray:
    """A row for each of CLASSES and a column for each of VERDICTS."""
    counts = np.zeros((len(CLASSES), len(VERDICTS)), int)
    for each in cohort.labelled:
        counts[0 if each.is_covid else 1, VERDICTS.index(each.verdict)] += 1
    return counts


def confusion_plot(counts: dict[str, np.ndarray], calls: Sequence[str]) -> bytes:
    columns = min(len(counts), 2)
    rows = -(-len(counts) // columns)
    canvas = Canvas((5 * columns, 2.4 * rows), layout="constrained")
    for place, (name, table) in enumerate(counts.items(), 1):
        axes = canvas.add_subplot(rows, columns, place)
        shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (row, column), count in np.ndenumerate(table):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=colour)
        axes.set_xticks(range(len(calls)), calls)
        axes.set_yticks(range(len(CLASSES)), CLASSES)
        axes.set(title=_plain(name), xlabel="The model says", ylabel="Label")
    return png(canvas)


def png(canvas: Canvas) -> bytes:
    stream = io.BytesIO()
    canvas.savefig(stream, format="png", dpi=110)
    return stream.getvalue()


def roc_plot(cohorts: Sequence[Cohort]) -> bytes:
    canvas, axes = _unit_square("ROC", "1 - specificity", "Sensitivity")
    for cohort, line in zip(cohorts, cycle(_LINES)):
        label = f"{_plain(cohort.name)} (AUC {auc(cohort.labels, cohort.p_covid):.3f})"
        axes.plot(*roc_curve(cohort.labels, cohort.p_covid)[:2], line, label=label)
    canvas.legend(loc="outside lower center", frameon=False)
    return png(canvas)


def _reliability(cohorts: Sequence[Cohort]) -> bytes:
    title = "Reliability (larger dots hold more cases)"
    canvas, axes = _unit_square(title, "Stated probability of COVID", "Share that is COVID")
    for cohort, line in zip(cohorts, cycle(_LINES)):
        stated, observed, count = reliability(cohort.labels, cohort.p_covid)
        [drawn] = axes.plot(stated, observed, line, linewidth=1, label=_plain(cohort.name))
        sizes = 6 + 300 * count / count.sum()
        axes.scatter(stated, observed, sizes, color=drawn.get_color(), clip_on=False)
    canvas.legend(loc="outside lower center", frameon=False)
    return png(canvas)


def _unit_square(title: str, across: str, up: str) -> tuple[Canvas, Axes]:
    canvas = Canvas((5.5, 6), layout="constrained")
    axes = canvas.add_subplot()
    axes.plot([0, 1], [0, 1], color="0.75", linewidth=1)
    axes.set(title=title, xlabel=across, ylabel=up, xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    return canvas, axes


def _plain(name: str) -> str:
    """Matplotlib reads $ as mathematics, and leaves out a label that starts with _."""
    return name.replace("$", r"\$").lstrip("_")
