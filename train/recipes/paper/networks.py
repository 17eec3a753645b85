"""The paper's four networks, from their ImageNet weights."""

import torchvision
from torch import nn

from covfuse.model.network.paper_backbones import WholeBackbone
from train.recipes.imagenet import imagenet


def pretrained(name: str) -> WholeBackbone:
    """Raises OSError where the weights can't be downloaded."""
    if name == "vgg16":
        return WholeBackbone.vgg16(imagenet(name))
    if name == "resnet50":
        return WholeBackbone.resnet50(imagenet(name))
    if name == "densenet201":
        trunk = [imagenet(name).get_submodule("features"), nn.ReLU()]
        return WholeBackbone(trunk, [nn.AdaptiveAvgPool2d(1), nn.Flatten()], 1920)
    # timm has no GoogLeNet, so its weights come from torchvision's own server.
    googlenet = torchvision.models.googlenet(weights="IMAGENET1K_V1")
    googlenet.fc = nn.Identity()
    return WholeBackbone([googlenet], [], 1024)
