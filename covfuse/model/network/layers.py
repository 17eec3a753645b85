"""Small pieces that the networks share."""

import torch
from torch import nn

IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406])
IMAGENET_STD = torch.tensor([0.229, 0.224, 0.225])


def as_imagenet(grey: torch.Tensor) -> torch.Tensor:
    """(N, 1, H, W) in about [0, 1], as the three channels that ImageNet networks expect."""
    mean, spread = IMAGENET_MEAN.to(grey.device), IMAGENET_STD.to(grey.device)
    # Made with the channels last, as convolutions read them, so that no engine reorders them.
    return ((grey.permute(0, 2, 3, 1) - mean) / spread).permute(0, 3, 1, 2)


def conv_relu(inputs: int, outputs: int, size: int = 3, dilation: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, size, padding=dilation * (size // 2), dilation=dilation)
    nn.init.kaiming_normal_(conv.weight, nonlinearity="relu")
    return nn.Sequential(conv, nn.ReLU(inplace=True))
