"""COVID / non-COVID on chest CT, with a Grad-CAM for each backbone. Not a medical device."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from covfuse.errors import InputError, ModelError

if TYPE_CHECKING:
    from covfuse.model.model import Model

__all__ = ["InputError", "ModelError", "load"]


def load(source: str | Path | None = None, *, revision: str | None = None) -> Model:
    """Load the default bundle, a bundle folder, or a Hugging Face Hub id at `revision`."""
    # Imported here so that `import covfuse` does not import torch.
    from covfuse.model.bundle.locate import locate_bundle
    from covfuse.model.model import Model

    return Model.open(locate_bundle(source, revision))
