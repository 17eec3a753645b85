"""Loads the model for the hardware that the app runs on."""

import os
from pathlib import Path

from covfuse.hosting.zero_gpu import ZeroGpuModel
from covfuse.model.bundle.locate import locate_bundle
from covfuse.model.engines.parts import Engine
from covfuse.model.model import Model


def load_for_host(
    source: str | Path | None, revision: str | None = None, engine: Engine | None = None
) -> Model:
    """As `covfuse.load`, and fit for ZeroGPU. Call it before the page is launched."""
    location = locate_bundle(source, revision)
    if engine in ("openvino", "torch") or not on_zero_gpu():
        return Model.open(location, engine)
    import spaces  # The platform provides it.

    return ZeroGpuModel(location, spaces.GPU)


def on_zero_gpu() -> bool:
    """As the `spaces` package decides it."""
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")
