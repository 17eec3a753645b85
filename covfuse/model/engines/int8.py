"""A trunk's stages in 8 bits, spelt in torch so that OpenVINO converts them to integer kernels."""

import copy
from collections.abc import Mapping

import torch
from torch import nn
from torch.nn.utils.parametrize import register_parametrization

Ceilings = Mapping[str, float]
"""By the name of a ReLU in a trunk: the output that the highest of its 256 levels stands for."""


class _RoundedRelu(nn.Module):
    def __init__(self, ceiling: float) -> None:
        super().__init__()
        self.step = ceiling / 255

    def extra_repr(self) -> str:
        """Converted graphs are cached by their module's description."""
        return f"step={self.step}"

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.fake_quantize_per_tensor_affine(x.relu(), self.step, 0, 0, 255)


class RoundedWeights(nn.Module):
    """Each filter has 255 levels of its own."""

    def __init__(self, weight: torch.Tensor) -> None:
        super().__init__()
        self.steps = weight.detach().abs().amax((1, 2, 3)).clamp(min=1e-8) / 127
        self.zeros = torch.zeros(len(weight), dtype=torch.int32)

    def forward(self, weight: torch.Tensor) -> torch.Tensor:
        return torch.fake_quantize_per_channel_affine(weight, self.steps, self.zeros, 0, -127, 127)


def rounded_relus(trunk: nn.Module) -> dict[str, nn.ReLU]:
    """Those between the stages' layers. The last feeds the evidence layers, which are sensitive."""
    relus = [
        (name, layer)
        for name, layer in trunk.named_modules()
        if name.startswith("stages.") and isinstance(layer, nn.ReLU)
    ]
    return dict(relus[:-1])


def integer_convolutions(trunk: nn.Module) -> list[nn.Conv2d]:
    """Those that read a rounded ReLU. The first reads the image, whose faint greys matter."""
    layers = trunk.get_submodule("stages").modules()
    return [each for each in layers if isinstance(each, nn.Conv2d)][1:]


def in_int8(trunk: nn.Module, ceilings: Ceilings) -> nn.Module:
    trunk = copy.deepcopy(trunk)
    for name, ceiling in ceilings.items():
        trunk.set_submodule(name, _RoundedRelu(ceiling))
    for conv in integer_convolutions(trunk):
        register_parametrization(conv, "weight", RoundedWeights(conv.weight))
    return trunk
