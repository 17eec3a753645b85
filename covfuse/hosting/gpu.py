"""Loads the model for the hardware that the app runs on."""

import os
from pathlib import Path

import covfuse
from covfuse.hosting.zero_gpu import ZeroGpuModel
from covfuse.model.bundle.locate import locate_bundle
from covfuse.model.model import Model


def load_for_host(source: str | Path | None, revision: str | None = None) -> Model:
    """As `covfuse.load`, and fit for ZeroGPU. Call it before the page is launched."""
    if os.environ.get("SPACES_ZERO_GPU") != "true":
        return covfuse.load(source, revision=revision)
    import spaces  # The platform provides it.

    return ZeroGpuModel(locate_bundle(source, revision), spaces.GPU)
