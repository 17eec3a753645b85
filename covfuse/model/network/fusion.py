"""The MLP that turns both backbones' features into one COVID logit."""

import torch
from torch import nn
from torch.nn import functional

LEAK = 0.1


def mlp_size(inputs: int, hidden: int) -> int:
    return (inputs + 2) * hidden + 1


def mlp_logits(weights: torch.Tensor, features: torch.Tensor) -> torch.Tensor:
    """(population, size) weight vectors on (N, inputs) features give (population, N) logits.

    A vector holds the hidden weights, hidden biases, output weights and output bias. The leak
    keeps the slope above zero, so a saturated unit can't blank a Grad-CAM.
    """
    population, inputs = len(weights), features.shape[1]
    hidden = (weights.shape[1] - 1) // (inputs + 2)
    first, bias, second, offset = weights.split([inputs * hidden, hidden, hidden, 1], dim=1)
    layer = torch.cat([first.view(population, hidden, inputs), bias.unsqueeze(2)], 2)
    columns = functional.pad(features, (0, 1), value=1.0).T
    second = second.unsqueeze(1)
    # A unit is tanh(x) + LEAK x. As 2 sigmoid(2x) - 1, with the straight parts summed before they
    # meet the features, it takes a third of the time.
    straight = LEAK * (second @ layer)[:, 0]
    straight = straight + functional.pad(offset - second.sum(2), (inputs, 0))
    curved = (2 * layer.flatten(0, 1) @ columns).sigmoid_().view(population, hidden, -1)
    return (2 * second @ curved)[:, 0].addmm_(straight, columns)


class Fusion(nn.Module):
    """A fixed linear reduction, then the MLP, whose one weight vector is a whale."""

    def __init__(self, features: int, inputs: int, hidden: int) -> None:
        super().__init__()
        self.reduce = nn.Linear(features, inputs)
        self.weights = nn.Parameter(torch.zeros(mlp_size(inputs, hidden)))
        self.hidden = hidden

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return mlp_logits(self.weights.unsqueeze(0), self.reduce(features))[0]
