"""The paper's backbones: whole networks, read just before their classifier layer."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import nn

from covfuse.model.network.layers import as_imagenet

if TYPE_CHECKING:  # torchvision is slow to import, and only a paper bundle needs it
    from torchvision.models import VGG, ResNet

FULL_HEAT_LOGITS = 4


class ImageNetInput(nn.Module):
    def forward(self, grey: torch.Tensor) -> torch.Tensor:
        return as_imagenet(grey)


class WholeBackbone(nn.Module):
    mapped_channels = slice(None)

    def __init__(self, trunk: list[nn.Module], tail: list[nn.Module], feature_count: int) -> None:
        super().__init__()
        self.trunk = nn.Sequential(ImageNetInput(), *trunk)
        self.tail = nn.Sequential(*tail)
        self.alone = nn.Linear(feature_count, 1)
        self.feature_count = feature_count

    @classmethod
    def vgg16(cls, pretrained: VGG | None = None) -> WholeBackbone:
        from torchvision.models import vgg16

        net = pretrained or vgg16(init_weights=False)
        *trunk, last_pool = net.features
        return cls(trunk, [last_pool, net.avgpool, nn.Flatten(), *net.classifier[:-1]], 4096)

    @classmethod
    def resnet50(cls, pretrained: ResNet | None = None) -> WholeBackbone:
        from torchvision.models import resnet50

        *trunk, average, _ = (pretrained or resnet50()).children()
        return cls(trunk, [average, nn.Flatten()], 2048)

    def pool(self, activations: torch.Tensor, lung: torch.Tensor | None = None) -> torch.Tensor:
        """The features of the whole image: the paper uses no lung mask."""
        return self.tail(activations)

    def on_fixed_scale(self, cam: np.ndarray, channel_weights: np.ndarray) -> np.ndarray:
        """By what the logit would gain if the whole image looked like this place."""
        return np.tanh(cam * cam.size / FULL_HEAT_LOGITS)
