"""The gate: is this an axial chest CT slice, and which way up does it lie?"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from covfuse.model.network.lung_finder import GATE_FEATURES, TEXTURE_FEATURES

OTHER = 4
"""Classes 0 to 3 are a chest slice that so many anticlockwise quarter turns set upright."""


@dataclass(frozen=True)
class GateResult:
    quarter_turns: int
    may_be_chest: bool
    """Enough to say what is wrong with the slice, not to score it."""
    is_upright_chest: bool


class Gate(nn.Module):
    """A classifier for the kinds of image it was shown, and a distance for all other kinds."""

    centre: torch.Tensor
    whitening: torch.Tensor
    max_distance: torch.Tensor
    min_chest: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.classifier = nn.Linear(GATE_FEATURES, OTHER + 1).requires_grad_(False)
        self.register_buffer("centre", torch.zeros(TEXTURE_FEATURES))
        self.register_buffer("whitening", torch.zeros(TEXTURE_FEATURES, TEXTURE_FEATURES))
        self.register_buffer("max_distance", torch.tensor(0.0))
        self.register_buffer("min_chest", torch.tensor(0.0))

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Class probabilities, and the Mahalanobis distance from upright chest slices."""
        offset = (features[..., :TEXTURE_FEATURES] - self.centre) @ self.whitening
        return self.classifier(features).softmax(-1), offset.square().mean(-1).sqrt()

    def judge(self, features: np.ndarray) -> GateResult:
        classes, distance = self(torch.from_numpy(features))
        return GateResult(
            quarter_turns=int(classes.argmax()) % OTHER,
            may_be_chest=bool(classes[OTHER] < 0.5),
            is_upright_chest=bool(classes[0] >= self.min_chest and distance <= self.max_distance),
        )
