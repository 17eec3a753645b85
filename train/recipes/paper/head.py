"""Fuses the two networks' 6144 features in an MLP whose weights WOA finds."""

from typing import Any

import torch
from sklearn.cross_decomposition import PLSRegression

from covfuse.model.network.fusion import Fusion
from train.recipes.fusion_fit import FusionProblem, fit_by_woa

REDUCED_FEATURES = 24
HIDDEN_UNITS = 3


def fit_head(features: torch.Tensor, is_covid: torch.Tensor, seed: int) -> dict[str, Any]:
    """The weights of a `Fusion`, and WOA's convergence curve.

    WOA can't search 6144 inputs' weights, so partial least squares reduces them first.
    """
    mean, spread = features.mean(0), features.std(0)
    spread = spread + 0.1 * spread.mean()  # A unit that hardly ever fires must not be blown up.
    standard = (features - mean) / spread
    pls = PLSRegression(REDUCED_FEATURES, scale=False).fit(standard.numpy(), is_covid.float())
    directions = torch.from_numpy(pls.x_rotations_).float()
    directions /= (standard @ directions).std(0).max()

    fusion = Fusion(features.shape[1], REDUCED_FEATURES, HIDDEN_UNITS).requires_grad_(False)
    fusion.reduce.weight.copy_(directions.T / spread)
    fusion.reduce.bias.copy_(-fusion.reduce.weight @ mean)
    shares = torch.full([len(features)], 1 / len(features))
    problem = FusionProblem(fusion.reduce(features), is_covid, shares, HIDDEN_UNITS, rising=False)
    found = fit_by_woa(problem, seed)
    fusion.weights.copy_(torch.from_numpy(found.position))
    return {"weights": fusion.state_dict(), "curve": found.curve.tolist()}
