"""Runs trained backbones over the prepared crops."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from covfuse.model.engines.run import on_torch
from covfuse.model.network.backbones import (
    OPACITY,
    EvidenceBackbone,
    EvidenceTrunk,
    lung_mean,
    pool_evidence,
)
from covfuse.model.network.network import Backbone
from covfuse.model.preprocess.geometry import resize
from train.recipes.evidence.crops import LabelledCrop

HARD_NEGATIVE_EMPHASIS = 3


class _EvidenceAndActivations(nn.Module):
    def __init__(self, trunk: EvidenceTrunk) -> None:
        super().__init__()
        self.trunk = trunk

    def forward(self, crop: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        activations = self.trunk.activations(crop)
        return self.trunk.evidence(self.trunk.logits(activations)), activations


def _outputs(backbone: Backbone, crops: Sequence[LabelledCrop]) -> Iterator[list[torch.Tensor]]:
    assert isinstance(backbone, EvidenceBackbone)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    run = on_torch(
        _EvidenceAndActivations(backbone.trunk).to(device).to(memory_format=torch.channels_last)
    )
    for crop in tqdm(crops, "lesion evidence", leave=False):
        yield [torch.from_numpy(each)[None] for each in run(crop.image)]
    backbone.cpu()


def features_of(backbone: Backbone, crops: Sequence[LabelledCrop]) -> list[torch.Tensor]:
    """Each crop's pooled evidence, and its mean activations, which the texture probe reads."""
    rows = []
    for crop, (evidence, activations) in zip(crops, _outputs(backbone, crops), strict=True):
        lung = torch.from_numpy(crop.lung)[None, None]
        rows.append((pool_evidence(evidence, lung), lung_mean(activations, lung)))
    return [torch.cat(column) for column in zip(*rows, strict=True)]


def teachers_opacity(teachers: Sequence[Backbone], crops: Sequence[LabelledCrop]) -> torch.Tensor:
    """(N, rows, columns): how sure the teachers are, together, of an opacity at each place."""
    opinions = [
        torch.cat([evidence[:, OPACITY] for evidence, _ in _outputs(each, crops)])
        for each in teachers
    ]
    return torch.stack(opinions).mean(0)


def as_taught(crop: LabelledCrop, opacity: torch.Tensor) -> LabelledCrop:
    """The crop with the teachers' opacity, sharpened, in place of a mask that it lacks.

    A clear lung keeps its empty mask. If it fooled the teachers, it is drawn more often.
    """
    seen = resize(opacity.numpy(), crop.lung.shape) * crop.lung
    if crop.is_clear:
        return replace(crop, emphasis=1 + HARD_NEGATIVE_EMPHASIS * float(seen.max()))
    lesion = np.clip((seen - 0.3) / 0.3, 0, 1)
    if crop.is_marked or (crop.sample.is_covid and lesion.sum() < 30):
        return crop  # the teachers may have missed what the label knows of
    layers = np.stack([*crop.layers[:2], (lesion * 255).astype(np.uint8)])
    return replace(crop, layers=layers, is_marked=True)
