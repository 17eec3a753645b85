"""The reference engine: torch, on the CPU or a GPU."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

Run = Callable[[np.ndarray], tuple[np.ndarray, ...]]
"""Takes a (rows, columns) float32 image. Gives the module's outputs without the batch axis."""


def on_torch(module: nn.Module) -> Run:
    """Runs on whichever device the module is."""
    device = next(module.parameters()).device

    def run(image: np.ndarray) -> tuple[np.ndarray, ...]:
        with torch.inference_mode():
            outputs = module(torch.from_numpy(image)[None, None].to(device))
        several = outputs if isinstance(outputs, tuple) else (outputs,)
        return tuple(each[0].cpu().numpy() for each in several)

    return run
