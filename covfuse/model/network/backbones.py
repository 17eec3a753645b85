"""VGG-16 and ResNet-50, each split where Grad-CAM looks: a `trunk`, then a small `pool`."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from covfuse.model.network.layers import as_imagenet, conv_relu
from covfuse.model.network.resnet import resnet_stages

OPACITY, TYPICAL, TEXTURE = 0, 1, 2
"""A trunk's channels: any opacity, an opacity typical of COVID, and a linear probe of texture."""
EVIDENCE_FEATURES = 4
AMPLE_LUNG_SHARE = 0.35
"""Of the crop. Slices through the middle of the chest reach about 0.5."""
VGG_POOLS_BEFORE = (2, 4, 7)


def vgg_stages(widths: tuple[int, ...]) -> nn.Sequential:
    """VGG-16 from conv1_1 to conv4_3, with `widths` channels."""
    layers: list[nn.Module] = []
    for index, (inputs, outputs) in enumerate(zip((3, *widths), widths, strict=False)):
        if index in VGG_POOLS_BEFORE:
            layers.append(nn.MaxPool2d(2))
        layers.extend(conv_relu(inputs, outputs))
    return nn.Sequential(*layers)


class Evidence(nn.Module):
    """Only what is opaque can be typical, so a clear lung holds no evidence of either kind."""

    def forward(self, logits: torch.Tensor) -> torch.Tensor:
        opacity, typical = logits.float().sigmoid().split(1, dim=1)
        return torch.cat([opacity, opacity * typical], 1)


class EvidenceTrunk(nn.Module):
    """A lung crop becomes two maps of evidence in [0, 1] and the texture probe, 8 times smaller."""

    def __init__(self, stages: nn.Sequential, channels: int) -> None:
        super().__init__()
        self.stages = stages
        self.narrow = conv_relu(channels, 64, 1)
        self.context = nn.ModuleList(conv_relu(64, 64, 3, dilation) for dilation in (1, 3))
        self.whole_slice = nn.Conv2d(64, 64, 1)
        self.output = nn.Conv2d(64, 2, 1)
        self.pattern = nn.Sequential(conv_relu(128, 32, 1), nn.Conv2d(32, 1, 1))
        self.output.bias = nn.Parameter(torch.tensor([-3.0, 1.0]))  # most of a lung is clear
        self.evidence = Evidence()
        self.texture = nn.Conv2d(channels, 1, 1)

    def activations(self, crop: torch.Tensor) -> torch.Tensor:
        return self.stages(as_imagenet(crop))

    def logits(self, activations: torch.Tensor) -> torch.Tensor:
        x = self.narrow(activations)
        x = x + self.context[0](x)
        x = x + self.context[1](x + self.whole_slice(x.mean((2, 3), keepdim=True)))
        opacity, typical = self.output(x).split(1, dim=1)
        # What is typical depends on all the opacities of a slice together.
        where = opacity.detach().sigmoid()
        lesions = (x * where).mean((2, 3), keepdim=True) / (where.mean((2, 3), keepdim=True) + 2e-3)
        pattern = self.pattern(torch.cat([lesions, x.mean((2, 3), keepdim=True)], 1))
        return torch.cat([opacity, typical + pattern], 1)

    def forward(self, crop: torch.Tensor) -> torch.Tensor:
        activations = self.activations(crop)
        return torch.cat([self.evidence(self.logits(activations)), self.texture(activations)], 1)


class EvidenceBackbone(nn.Module):
    feature_count = EVIDENCE_FEATURES + 1
    mapped_channels = slice(TEXTURE)
    """Texture is no place's: only its mean over the lungs was ever fitted."""

    def __init__(self, stages: nn.Sequential, channels: int) -> None:
        super().__init__()
        self.trunk = EvidenceTrunk(stages, channels)
        self.alone = nn.Linear(self.feature_count, 1)

    @classmethod
    def vgg16(cls, widths: tuple[int, ...]) -> "EvidenceBackbone":
        return cls(vgg_stages(widths), widths[-1])

    @classmethod
    def resnet50(cls) -> "EvidenceBackbone":
        return cls(resnet_stages(50, 2), 512)

    def pool(self, maps: torch.Tensor, lung: torch.Tensor) -> torch.Tensor:
        evidence, texture = maps.split(TEXTURE, dim=1)
        return with_texture(
            pool_evidence(evidence, lung), lung_mean(texture, lung), lung.mean((2, 3))
        )

    def on_fixed_scale(self, cam: np.ndarray, channel_weights: np.ndarray) -> np.ndarray:
        """As a share of what full evidence would give, never of this slice's own maximum."""
        return cam / max(float(np.abs(channel_weights).sum()), 1e-20)


def pool_evidence(evidence: torch.Tensor, lung: torch.Tensor) -> torch.Tensor:
    """Each channel's extent and its strength inside the lungs. Both rise with evidence."""
    extent, strength = lung_mean(evidence, lung), lung_mean(evidence.pow(4), lung)
    return torch.cat([(extent + 1e-3).log(), (strength + 1e-5).log() / 2], 1) / 2 + 2


def with_texture(
    evidence: torch.Tensor, texture_logit: torch.Tensor, lung_share: torch.Tensor
) -> torch.Tensor:
    """Texture is learnt from slice labels, which also tell scanners apart, so it is held in check.

    It counts only towards COVID, only up to a limit, and little where there is little lung to read.
    """
    trust = (lung_share / AMPLE_LUNG_SHARE).clamp(max=1).square()
    return torch.cat([evidence, (texture_logit.relu() * trust).tanh()], 1)


def lung_mean(grid: torch.Tensor, lung: torch.Tensor) -> torch.Tensor:
    return (grid * lung_weights(lung, grid)).sum((2, 3))


def lung_weights(lung: torch.Tensor, grid: torch.Tensor) -> torch.Tensor:
    """Each grid cell's share of the lungs."""
    cells = functional.adaptive_avg_pool2d(lung, (grid.shape[2], grid.shape[3]))
    return cells / cells.sum((2, 3), keepdim=True).clamp(min=1e-3)
