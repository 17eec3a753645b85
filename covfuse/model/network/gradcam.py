"""The fused score and its Grad-CAM on each backbone, from one pass through the trunks."""

from dataclasses import dataclass

import numpy as np
import torch

from covfuse.model.network.network import Network
from covfuse.model.preprocess.geometry import resize


@dataclass(frozen=True, eq=False)
class Explained:
    logit: float
    """The fused COVID score, before calibration."""
    backbone_p_covid: dict[str, float]
    raw_maps: dict[str, np.ndarray]
    """Grad-CAM of `logit` as Selvaraju et al. define it, on each trunk's grid."""
    maps: dict[str, np.ndarray]
    """The same on the fixed scale from 0 to 1."""


def explain(network: Network, activations: dict[str, np.ndarray], lung: np.ndarray) -> Explained:
    """`activations` are each trunk's output. Gradients run only through what follows them."""
    backbones = network.backbones
    with torch.inference_mode(False), torch.enable_grad():
        layers = [torch.tensor(activations[name][None], requires_grad=True) for name in backbones]
        mask = torch.from_numpy(resize(lung, activations["vgg16"].shape[1:]))[None, None]
        features = [
            backbone.pool(layer, mask)
            for backbone, layer in zip(backbones.values(), layers, strict=True)
        ]
        logit = network.fusion(torch.cat(features, 1))
        gradients = torch.autograd.grad(logit, layers)
    alone, raw_maps, maps = {}, {}, {}
    for name, pooled, gradient in zip(backbones, features, gradients, strict=True):
        mapped = backbones[name].mapped_channels
        weights = gradient[0, mapped].numpy().mean((1, 2))
        raw_maps[name] = np.einsum("c,cyx->yx", weights, activations[name][mapped]).clip(min=0)
        maps[name] = backbones[name].on_fixed_scale(raw_maps[name], weights)
        alone[name] = backbones[name].alone(pooled).sigmoid().item()
    return Explained(logit.item(), alone, raw_maps, maps)
