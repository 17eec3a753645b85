"""Fine-tunes the backbones on the same examples: a dense loss beside a loss on the slice."""

from pathlib import Path
from typing import Any

import torch
from timm.optim import Muon
from torch import nn
from torch.nn import functional

from covfuse.model.network.backbones import TYPICAL_FEATURES, EvidenceBackbone
from train.recipes.evidence.backbones.examples import Examples
from train.recipes.loop import Schedule, fit

LABEL_DOUBT = 0.03
"""Caps the pull of a slice whose label can't be seen in it."""
SLICE_LOSS_WEIGHT = 0.15
MISS_WEIGHT = 2
"""Extra, on a lesion. Its faint rim looks like the haze that lungs without COVID often have."""
RATES = {"vgg16": 1.6e-3, "resnet50": 6e-4}
HEAD_RATE = 2e-3
FROZEN_STAGES = {"vgg16": 5, "resnet50": 2}
"""Leading entries of `trunk.stages`: VGG's first block; ResNet's stem and layer1."""


class _Objective(nn.Module):
    def __init__(self, backbones: dict[str, EvidenceBackbone]) -> None:
        super().__init__()
        self.backbones = nn.ModuleList(backbones.values())
        # A stand-in for the MLP, which rises with evidence as that will.
        self.log_weights = nn.Parameter(torch.zeros(2))
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(self, image: torch.Tensor, *truth: torch.Tensor) -> torch.Tensor:
        losses = []
        for backbone in self.backbones:
            assert isinstance(backbone, EvidenceBackbone)
            evidence = backbone.trunk(image)
            with torch.autocast(image.device.type, enabled=False):
                losses.append(self._loss(backbone, evidence, *truth))
        return torch.stack(losses).mean()

    def _loss(
        self,
        backbone: EvidenceBackbone,
        evidence: torch.Tensor,
        lung: torch.Tensor,
        masks: torch.Tensor,
        flags: torch.Tensor,
    ) -> torch.Tensor:
        is_covid, trust = flags.T
        features = backbone.pool(evidence, lung)[:, TYPICAL_FEATURES]
        logit = features @ self.log_weights.exp() + self.bias
        p_label = torch.sigmoid(logit * (2 * is_covid - 1))
        slice_loss = -(LABEL_DOUBT + (1 - LABEL_DOUBT) * p_label).log().mean()
        # That nothing is typical in a slice without COVID is certain, whatever its masks are.
        trusts = torch.stack([trust, torch.maximum(trust, 1 - is_covid)], 1)
        return SLICE_LOSS_WEIGHT * slice_loss + _dense_loss(evidence, lung, masks, trusts)


def _dense_loss(
    evidence: torch.Tensor, lung: torch.Tensor, masks: torch.Tensor, trusts: torch.Tensor
) -> torch.Tensor:
    """Cross-entropy and Dice of both channels, inside the lungs."""
    cell_px = lung.shape[-1] // evidence.shape[-1]
    cells = functional.avg_pool2d(lung, cell_px)
    target = (functional.avg_pool2d(masks * lung, cell_px) / (cells + 1e-4)).clamp(0, 1)
    weight = (2 * cells).clamp(max=1) * trusts[:, :, None, None]
    errors = functional.binary_cross_entropy(
        evidence.clamp(1e-6, 1 - 1e-6), target, 1 + MISS_WEIGHT * target, reduction="none"
    )
    shared, either = (
        (each * weight).mean((2, 3)) for each in (evidence * target, evidence**2 + target**2)
    )
    by_slice = 1 - (2 * shared + 0.002) / (either + 0.002)
    by_batch = 1 - (2 * shared.sum(0) + 0.002) / (either.sum(0) + 0.002)
    return 4 * (errors * weight).mean() + (by_slice.mean() + by_batch.mean()) / 2


def finetune(
    backbones: dict[str, EvidenceBackbone], examples: Examples, schedule: Schedule, checkpoint: Path
) -> list[float]:
    objective = _Objective(backbones)
    groups: list[dict[str, Any]] = [{"params": [objective.log_weights, objective.bias], "lr": 5e-3}]
    for name, backbone in backbones.items():
        trunk = backbone.requires_grad_(False).trunk.requires_grad_(True)
        trunk.stages[: FROZEN_STAGES[name]].requires_grad_(False)
        stages = [each for each in trunk.stages.parameters() if each.requires_grad]
        head = [value for key, value in trunk.named_parameters() if not key.startswith("stages")]
        groups += [{"params": stages, "lr": RATES[name]}, {"params": head, "lr": HEAD_RATE}]
    # Without batch norms, and in the few steps that a CPU affords, Muon gets further than AdamW.
    optimiser = Muon(groups, weight_decay=0.05, adjust_lr_fn="match_rms_adamw")
    return fit(objective, optimiser, examples, schedule, checkpoint)
