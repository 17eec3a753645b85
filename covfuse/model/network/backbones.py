"""VGG-16 and ResNet-50, each split where Grad-CAM looks: a `trunk`, then a small `pool`."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from covfuse.model.bundle.schema import Architecture
from covfuse.model.network.layers import as_imagenet, conv_relu
from covfuse.model.network.resnet import resnet_stages

OPACITY, TYPICAL, TEXTURE = 0, 1, 2
"""A trunk's channels: any opacity, an opacity typical of COVID, and any texture probe."""
EVIDENCE_FEATURES = 4
TYPICAL_FEATURES = slice(TYPICAL, EVIDENCE_FEATURES, 2)
"""Of a backbone's pooled features: the extent and the strength of what is typical."""
AMPLE_LUNG_SHARE = 0.35
"""Of the crop. Slices through the middle of the chest reach about 0.5."""
VGG_POOLS_BEFORE = (2, 4, 7)
VGG_LAYERS_TO_CONV3_3 = 16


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


class _Detail(nn.Module):
    """Doubles the logits' resolution, and sharpens the opacities' edges from an earlier stage."""

    def __init__(self, fine_channels: int, width: int) -> None:
        super().__init__()
        self.fine, self.coarse = nn.Conv2d(fine_channels, width, 1), nn.Conv2d(64, width, 1)
        self.edges = nn.Sequential(nn.ReLU(), conv_relu(width, width), nn.Conv2d(width, 1, 1))

    def forward(self, logits: torch.Tensor, x: torch.Tensor, fine: torch.Tensor) -> torch.Tensor:
        logits, x = (
            functional.interpolate(each, scale_factor=2, mode="bilinear")
            for each in (logits, self.coarse(x))
        )
        opacity, typical = logits.split(1, dim=1)
        return torch.cat([opacity + self.edges(x + self.fine(fine)), typical], 1)


class EvidenceTrunk(nn.Module):
    """A lung crop becomes two maps of evidence in [0, 1]: 8 times smaller, or 4 with detail."""

    def __init__(self, stages: nn.Sequential, fine_stages: int, architecture: Architecture) -> None:
        """The first `fine_stages` end at a quarter of the crop's size."""
        super().__init__()
        self.stages, self.fine_stages = stages, fine_stages
        channels, width = _outputs(stages), architecture.detail_width
        self.narrow = conv_relu(channels, 64, 1)
        self.context = nn.ModuleList(conv_relu(64, 64, 3, dilation) for dilation in (1, 3))
        self.whole_slice = nn.Conv2d(64, 64, 1)
        self.output = nn.Conv2d(64, 2, 1)
        self.pattern = nn.Sequential(conv_relu(128, 32, 1), nn.Conv2d(32, 1, 1))
        self.output.bias = nn.Parameter(torch.tensor([-3.0, 1.0]))  # most of a lung is clear
        self.detail = _Detail(_outputs(stages[:fine_stages]), width) if width else None
        self.evidence = Evidence()
        self.texture = nn.Conv2d(channels, 1, 1) if architecture.texture_probes else None

    def logits(self, crop: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Of an opacity, and of its being typical. Then the last stage's activations."""
        fine = activations = as_imagenet(crop)
        for count, stage in enumerate(self.stages, 1):
            activations = stage(activations)
            fine = activations if count == self.fine_stages else fine
        x = self.narrow(activations)
        x = x + self.context[0](x)
        x = x + self.context[1](x + self.whole_slice(x.mean((2, 3), keepdim=True)))
        opacity, typical = self.output(x).split(1, dim=1)
        # What is typical depends on all the opacities of a slice together.
        where = opacity.detach().sigmoid()
        lesions = (x * where).mean((2, 3), keepdim=True) / (where.mean((2, 3), keepdim=True) + 2e-3)
        pattern = self.pattern(torch.cat([lesions, x.mean((2, 3), keepdim=True)], 1))
        logits = torch.cat([opacity, typical + pattern], 1)
        return self.detail(logits, x, fine) if self.detail else logits, activations

    def forward(self, crop: torch.Tensor) -> torch.Tensor:
        logits, activations = self.logits(crop)
        evidence = self.evidence(logits)
        return torch.cat([evidence, self.texture(activations)], 1) if self.texture else evidence


def _outputs(stages: nn.Module) -> int:
    return [each for each in stages.modules() if isinstance(each, nn.Conv2d)][-1].out_channels


class EvidenceBackbone(nn.Module):
    mapped_channels = slice(TEXTURE)
    """Texture is no place's: only its mean over the lungs was ever fitted."""

    def __init__(self, stages: nn.Sequential, fine_stages: int, architecture: Architecture) -> None:
        super().__init__()
        self.trunk = EvidenceTrunk(stages, fine_stages, architecture)
        self.least_pooled_share = architecture.least_pooled_share
        self.feature_count = EVIDENCE_FEATURES + architecture.texture_probes
        self.alone = nn.Linear(self.feature_count, 1)

    @classmethod
    def vgg16(cls, architecture: Architecture) -> "EvidenceBackbone":
        return cls(vgg_stages(architecture.vgg_widths), VGG_LAYERS_TO_CONV3_3, architecture)

    @classmethod
    def resnet50(cls, architecture: Architecture) -> "EvidenceBackbone":
        return cls(resnet_stages(50, 2), 2, architecture)

    def pool(self, maps: torch.Tensor, lung: torch.Tensor) -> torch.Tensor:
        """Each channel's extent inside the lungs, then its strength. All rise with evidence."""
        cells = functional.adaptive_avg_pool2d(lung, (maps.shape[2], maps.shape[3]))
        least = max(self.least_pooled_share * maps.shape[2] * maps.shape[3], 1e-3)
        shares = cells / cells.sum((2, 3), keepdim=True).clamp(min=least)
        evidence = maps[:, :TEXTURE]
        extent, strength = ((each * shares).sum((2, 3)) for each in (evidence, evidence.pow(4)))
        features = torch.cat([(extent + 1e-3).log(), (strength + 1e-5).log() / 2], 1) / 2 + 2
        if not self.trunk.texture:
            return features
        # A probe counts only towards COVID, up to a limit, and little where there is little lung.
        trust = (lung.mean((2, 3)) / AMPLE_LUNG_SHARE).clamp(max=1).square()
        texture = (maps[:, TEXTURE:] * shares).sum((2, 3))
        return torch.cat([features, (texture.relu() * trust).tanh()], 1)

    def on_fixed_scale(self, cam: np.ndarray, channel_weights: np.ndarray) -> np.ndarray:
        """As a share of what full evidence would give, never of this slice's own maximum."""
        return cam / max(float(np.abs(channel_weights).sum()), 1e-20)
