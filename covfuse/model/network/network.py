"""The one model definition, which training fills and every engine is generated from."""

import torch
from torch import nn

from covfuse.model.bundle.schema import Architecture
from covfuse.model.network.backbones import EvidenceBackbone
from covfuse.model.network.fusion import Fusion
from covfuse.model.network.gate import Gate
from covfuse.model.network.lung_finder import LungFinder
from covfuse.model.network.paper_backbones import WholeBackbone

Backbone = EvidenceBackbone | WholeBackbone


class Network(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.lung_finder = LungFinder(architecture.lung_finder)
        self.gate = Gate()
        self.vgg16: Backbone
        self.resnet50: Backbone
        if architecture.kind == "paper":
            self.vgg16, self.resnet50 = WholeBackbone.vgg16(), WholeBackbone.resnet50()
        else:
            self.vgg16 = EvidenceBackbone.vgg16(architecture)
            self.resnet50 = EvidenceBackbone.resnet50(architecture)
        features = self.vgg16.feature_count + self.resnet50.feature_count
        inputs = architecture.reduced_features or features
        self.fusion = Fusion(features, inputs, architecture.hidden_units)

    @property
    def backbones(self) -> dict[str, Backbone]:
        return {"vgg16": self.vgg16, "resnet50": self.resnet50}

    def forward(self, image: torch.Tensor, lung: torch.Tensor) -> torch.Tensor:
        """The fused COVID logit of (N, 1, H, W) images with their lung masks."""
        features = [each.pool(each.trunk(image), lung) for each in self.backbones.values()]
        return self.fusion(torch.cat(features, 1))
