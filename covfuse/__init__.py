"""COVID / non-COVID on chest CT, with a Grad-CAM for each backbone. Not a medical device."""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from covfuse.errors import InputError, ModelError

if TYPE_CHECKING:
    from covfuse.model.model import Model
    from covfuse.model.prediction import Prediction
    from covfuse.model.series_prediction import SeriesPrediction

__version__ = "0.2.0"
__all__ = ["InputError", "Model", "ModelError", "Prediction", "SeriesPrediction", "load"]

_MODULES = {"Model": "model", "Prediction": "prediction", "SeriesPrediction": "series_prediction"}


def __getattr__(name: str) -> type:
    """The model's classes are imported on first use, so that `import covfuse` is quick."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"covfuse.model.{_MODULES[name]}"), name)


def load(source: str | Path | None = None, *, revision: str | None = None) -> Model:
    """Load the default bundle, a bundle folder, or a Hugging Face Hub id at `revision`."""
    # Imported here so that `import covfuse` does not import torch.
    from covfuse.model.bundle.locate import locate_bundle
    from covfuse.model.model import Model

    return Model.open(locate_bundle(source, revision))
