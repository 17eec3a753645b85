"""Distils ImageNet VGG-16 into the same layers with fewer channels.

Grey CT excites few independent directions in each layer. Keeping the channels that explain the
rest, and refitting each layer by least squares, cuts the work more than tenfold.
"""

import torch
from torch import nn
from torch.nn import functional
from torchvision.models import VGG

from covfuse.model.network.layers import as_imagenet

PATCHES_PER_CROP = 560


@torch.no_grad()
def thin_vgg(full: VGG, thin: nn.Sequential, crops: torch.Tensor) -> None:
    wide = narrow = as_imagenet(crops)
    for teacher, student in zip(full.features, thin, strict=False):
        wide = teacher(wide)
        if isinstance(student, nn.Conv2d):
            _imitate(student, narrow, wide)
        narrow = student(narrow)


def _imitate(conv: nn.Conv2d, inputs: torch.Tensor, responses: torch.Tensor) -> None:
    """Fit `conv` to the most telling channels of `responses`, scaled to a common size."""
    patches, targets = [], []
    for image, response in zip(inputs, responses, strict=True):
        places = torch.randperm(image[0].numel())[:PATCHES_PER_CROP]
        patches.append(functional.unfold(image, 3, padding=1).T[places])
        targets.append(response.flatten(1).T[places])
    x, y = functional.pad(torch.cat(patches), (0, 1), value=1).double(), torch.cat(targets).double()
    y = y[:, _explaining_channels(y.relu(), conv.out_channels)]
    y = y / y.std(0).clamp(min=1e-6)
    gram = x.T @ x
    ridge = 1e-3 * gram.diagonal().mean() * torch.eye(len(gram))
    solution = torch.linalg.solve(gram + ridge, x.T @ y)
    conv.weight.copy_(solution[:-1].T.reshape(conv.weight.shape))
    conv.get_parameter("bias").copy_(solution[-1])


def _explaining_channels(activations: torch.Tensor, count: int) -> list[int]:
    """Greedily, the channels from which a linear map best restores all the others."""
    unexplained = activations.T.cov()
    chosen: list[int] = []
    floor = 1e-6 * unexplained.diagonal().mean()
    for _ in range(count):
        gain = unexplained.square().sum(0) / (unexplained.diagonal() + floor)
        gain[chosen] = -1
        chosen.append(best := int(gain.argmax()))
        column = unexplained[:, best]
        unexplained = unexplained - column.outer(column) / (column[best] + floor)
    return chosen
