"""The early stages of ResNet-18 and ResNet-50, each batch norm folded into its convolution.

They are spelt out because importing torchvision takes two seconds of every start. Training fills
them from torchvision's networks, whose layer names they keep.
"""

from typing import Literal

import torch
from torch import nn


class _Residual(nn.Module):
    """Two 3 x 3 convolutions, or a bottleneck where `outputs` is more than `width`."""

    def __init__(self, inputs: int, width: int, outputs: int, stride: int) -> None:
        super().__init__()
        if outputs == width:
            path = [nn.Conv2d(inputs, width, 3, stride, 1), nn.Conv2d(width, outputs, 3, 1, 1)]
        else:
            path = [
                nn.Conv2d(inputs, width, 1),
                nn.Conv2d(width, width, 3, stride, 1),
                nn.Conv2d(width, outputs, 1),
            ]
        self.names = [f"conv{number}" for number in range(1, len(path) + 1)]
        self.relus = nn.ModuleList(nn.ReLU(inplace=True) for _ in path)
        for name, conv in zip(self.names, path, strict=True):
            self.add_module(name, conv)
        shortcut = [nn.Conv2d(inputs, outputs, 1, stride)] if inputs != outputs else []
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = x
        for name, relu in zip(self.names[:-1], self.relus, strict=False):
            y = relu(self.get_submodule(name)(y))
        return self.relus[-1](self.get_submodule(self.names[-1])(y).add_(self.downsample(x)))


def resnet_stages(depth: Literal[18, 50], count: int) -> nn.Sequential:
    """The stem, then the first `count` layers."""
    blocks, expansion = ((2, 2, 2), 1) if depth == 18 else ((3, 4, 6), 4)
    layers, inputs = [], 64
    for index in range(count):
        width = 64 << index
        outputs = width * expansion
        first = _Residual(inputs, width, outputs, 2 if index else 1)
        rest = [_Residual(outputs, width, outputs, 1) for _ in range(blocks[index] - 1)]
        layers.append(nn.Sequential(first, *rest))
        inputs = outputs
    stem = nn.Sequential(nn.Conv2d(3, 64, 7, 2, 3), nn.ReLU(inplace=True))
    return nn.Sequential(stem, nn.Sequential(nn.MaxPool2d(3, 2, 1), layers[0]), *layers[1:])
