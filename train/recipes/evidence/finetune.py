"""Fine-tunes one backbone: a dense lesion loss beside the slice loss."""

from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from covfuse.model.network.backbones import (
    EVIDENCE_FEATURES,
    EvidenceBackbone,
    lung_weights,
    pool_evidence,
)
from train.recipes.evidence.examples import Examples
from train.recipes.loop import Schedule, fit

LABEL_DOUBT = 0.05
"""Labels are the patient's, so a COVID slice may be clear. This caps the pull of such a slice."""
SLICE_LOSS_WEIGHT = 0.5
RATES = {"vgg16": 5e-4, "resnet50": 2.5e-4}
FROZEN_STAGES = {"vgg16": 5, "resnet50": 2}
"""Leading entries of `trunk.stages`: VGG's first block; ResNet's stem and layer1."""


class _Objective(nn.Module):
    def __init__(self, backbone: EvidenceBackbone) -> None:
        super().__init__()
        self.backbone = backbone
        self.log_weights = nn.Parameter(torch.full((EVIDENCE_FEATURES,), -0.3))
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(
        self, image: torch.Tensor, lung: torch.Tensor, lesion: torch.Tensor, flags: torch.Tensor
    ) -> torch.Tensor:
        is_covid, is_marked = flags.T
        trunk = self.backbone.trunk
        logits = trunk.logits(trunk.activations(image))
        with torch.autocast(image.device.type, enabled=False):
            # Other diseases have opacities too. They may teach what is typical, not what is opaque.
            other_disease = ((1 - is_covid) * (1 - is_marked)).view(-1, 1, 1, 1).bool()
            opacity, typical = logits.split(1, dim=1)
            opacity = torch.where(other_disease, opacity.detach(), opacity)
            evidence = trunk.evidence(torch.cat([opacity, typical], 1))
            logit = pool_evidence(evidence, lung) @ self.log_weights.exp() + self.bias
            p_label = torch.sigmoid(logit * (2 * is_covid - 1))
            slice_loss = -(LABEL_DOUBT + (1 - LABEL_DOUBT) * p_label).log().mean()
            lesion_loss = _lesion_loss(evidence, lung, lesion, is_covid, is_marked)
        return SLICE_LOSS_WEIGHT * slice_loss + lesion_loss


def _lesion_loss(
    evidence: torch.Tensor,
    lung: torch.Tensor,
    lesion: torch.Tensor,
    is_covid: torch.Tensor,
    is_marked: torch.Tensor,
) -> torch.Tensor:
    """Marked slices teach both channels. Any non-COVID slice teaches that nothing is typical."""
    covid, marked = is_covid.view(-1, 1, 1, 1), is_marked.view(-1, 1, 1, 1)
    cells = lung_weights(lung, evidence)
    opaque = functional.avg_pool2d(lesion * lung, 8) / (functional.avg_pool2d(lung, 8) + 1e-3)
    target = torch.cat([opaque, opaque * covid], 1).clamp(0, 1)
    known = torch.cat([marked, torch.maximum(marked, 1 - covid)], 1)
    weight = known * cells
    errors = functional.binary_cross_entropy(
        evidence.clamp(1e-6, 1 - 1e-6), target, reduction="none"
    )
    cross_entropy = (errors * weight * (1 + target)).sum((2, 3)).mean()
    shared, either = (
        (each * weight).sum((2, 3)) for each in (evidence * target, evidence + target)
    )
    dice = 1 - (2 * shared + 0.01) / (either + 0.01)
    return 2 * cross_entropy + (dice * (marked * covid).flatten(1)).mean()


def finetune(
    name: str, backbone: EvidenceBackbone, examples: Examples, schedule: Schedule, checkpoint: Path
) -> list[float]:
    trunk, objective = backbone.trunk, _Objective(backbone)
    trunk.stages[: FROZEN_STAGES[name]].requires_grad_(False)
    for fitted_later in (trunk.texture, backbone.alone):
        fitted_later.requires_grad_(False)
    head = [value for key, value in trunk.named_parameters() if not key.startswith("stages")]
    groups: list[dict[str, Any]] = [
        {"params": [each for each in trunk.stages.parameters() if each.requires_grad]},
        {"params": head, "lr": 1e-3},
        {"params": [objective.log_weights, objective.bias], "lr": 5e-3},
    ]
    optimiser = torch.optim.AdamW(groups, RATES[name], weight_decay=0.02, fused=True)
    return fit(objective, optimiser, examples.draw, schedule, checkpoint)
