"""The paper's metrics and plots, for each network and for their fusion."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator

from covfuse.model.bundle.schema import Figure
from train.evaluation.metrics import Confusion
from train.evaluation.plots import CLASSES, confusion_plot, png

GROUP = "The paper's random split (most patients are on both sides)"
CURVES = {
    "training_loss": "Training loss",
    "validation_loss": "Validation loss",
    "validation_accuracy": "Validation accuracy",
}


@dataclass(frozen=True)
class Results:
    confusions: dict[str, Confusion]
    curves: dict[str, dict[str, list[float]]]
    """By network, then by the keys of CURVES: a value for each epoch."""
    woa_curve: list[float]

    def figures(self) -> list[Figure]:
        return [
            Figure(
                group=GROUP,
                measure=f"{title}: {metric}",
                value=value,
                unit="share",
                basis=f"{sum(map(sum, _counts(confusion))):g} test slices, none refused",
            )
            for title, confusion in self.confusions.items()
            for metric, value in confusion.metrics().items()
            if not np.isnan(value)
        ]

    def plots(self) -> dict[str, bytes]:
        counts = {title: np.array(_counts(each), int) for title, each in self.confusions.items()}
        return {"confusion.png": confusion_plot(counts, CLASSES), "training.png": self._curves()}

    def _curves(self) -> bytes:
        canvas = Canvas((10, 7), layout="constrained")
        *panels, woa = canvas.subplots(2, 2).flat
        for axes, (key, title) in zip(panels, CURVES.items(), strict=True):
            for (name, curves), marker in zip(self.curves.items(), "os^D", strict=False):
                axes.plot(range(1, len(curves[key]) + 1), curves[key], marker=marker, label=name)
            axes.set(title=title, xlabel="Epoch")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        panels[0].legend(frameon=False)
        woa.plot(self.woa_curve)
        woa.set(title="WOA: the best whale's cost", xlabel="Iteration", yscale="log")
        return png(canvas)


def _counts(each: Confusion) -> list[list[float]]:
    return [[each.covid_right, each.covid_missed], [each.clear_wrong, each.clear_right]]
