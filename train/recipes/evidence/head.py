"""Fits what follows the backbones: texture probes, the fusion MLP and the calibration."""

import numpy as np
import torch

from covfuse.model.bundle.schema import Calibration, Thresholds
from covfuse.model.network.network import Network
from train.evaluation.calibration import fit_calibration, fit_thresholds
from train.recipes.evidence.features import Features
from train.recipes.fusion_fit import FusionProblem, fit_by_woa, fit_logistic

TEXTURE_C = 0.02
"""scikit-learn's inverse of the weight decay."""
SILENCED = slice(None, None, 6)
"""Rows that the MLP also meets with silent probes: elsewhere, opacities alone must be enough."""


@torch.no_grad()
def fit_texture(network: Network, data: Features) -> None:
    for name, activations in data.activations.items():
        centre, spread = activations.mean(0), activations.std(0)
        spread += 0.05 * spread.mean() + 1e-6  # a channel that is nearly dead must stay quiet
        logistic = fit_logistic(
            (activations - centre) / spread, data.is_covid, data.shares, TEXTURE_C
        )
        weights = (
            (torch.from_numpy(logistic.coef_[0]) / spread).half().float()
        )  # as a bundle stores
        probe = network.get_submodule(f"{name}.trunk.texture")
        bias = float(logistic.intercept_[0]) - weights @ centre
        probe.load_state_dict({"weight": weights.view(1, -1, 1, 1), "bias": bias.view(1)})


@torch.no_grad()
def fit_fusion(network: Network, data: Features, seed: int) -> tuple[FusionProblem, np.ndarray]:
    """Standardise the features and let the whales find the MLP. Returns their curve too."""
    data += data.without_texture(SILENCED)
    fusion, features = network.fusion, data.fused(network)
    spread = features.std(0).clamp(min=0.05)
    fusion.reduce.weight.copy_(torch.diag(1 / spread))
    fusion.reduce.bias.copy_(-features.mean(0) / spread)
    inputs = fusion.reduce(features)
    problem = FusionProblem(inputs, data.is_covid, data.shares, fusion.hidden, rising=True)
    optimum = fit_by_woa(problem, seed)
    fusion.weights.copy_(torch.from_numpy(optimum.position))
    return problem, optimum.curve


@torch.no_grad()
def fit_backbones_alone(network: Network, held_back: Features) -> None:
    for name, backbone in network.backbones.items():
        logistic = fit_logistic(held_back.of(network, name), held_back.is_covid, held_back.shares)
        backbone.alone.weight.copy_(torch.from_numpy(logistic.coef_))
        backbone.alone.bias.fill_(logistic.intercept_[0])


@torch.no_grad()
def calibrate(network: Network, held_back: Features) -> tuple[Calibration, Thresholds]:
    logits = network.fusion(held_back.fused(network)).numpy()
    calibration = fit_calibration(logits, held_back.is_covid, held_back.shares)
    p_covid = calibration.p_covid(logits)
    return calibration, fit_thresholds(p_covid, held_back.is_covid, held_back.shares)
