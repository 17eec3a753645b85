"""Readies the trunks for the int8 engine, so that it follows the torch reference closely."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from covfuse.model.engines.int8 import RoundedWeights, integer_convolutions, rounded_relus
from train.recipes.evidence.backbones.crops import LabelledCrop

CEILING_CROPS = 64


@torch.no_grad()
def round_weights(trunk: nn.Module) -> None:
    """Before the head is fitted, so that every engine computes with the same weights."""
    for conv in integer_convolutions(trunk):
        conv.weight.copy_(RoundedWeights(conv.weight)(conv.weight))


@torch.no_grad()
def fit_ceilings(trunk: nn.Module, crops: Sequence[LabelledCrop]) -> dict[str, float]:
    """Each ReLU's peak on three slices in four. Rarer peaks are cut, for finer steps."""
    names = {layer: name for name, layer in rounded_relus(trunk).items()}
    peaks = defaultdict(list)

    def note(layer: nn.ReLU, _: object, output: torch.Tensor) -> None:
        peaks[names[layer]].append(float(output.max()))

    hooks = [layer.register_forward_hook(note) for layer in names]
    for crop in crops[:: len(crops) // CEILING_CROPS + 1]:
        trunk(torch.from_numpy(crop.as_served)[None, None])
    for hook in hooks:
        hook.remove()
    return {
        name: max(round(float(np.percentile(each, 75)), 3), 0.001) for name, each in peaks.items()
    }
