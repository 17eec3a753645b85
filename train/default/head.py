"""Fits what follows the backbones: the fusion MLP, each backbone alone, and the calibration."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import torch

from covfuse.model.info import Calibration, Thresholds
from covfuse.model.network import Network
from train.data.sample import Sample
from train.evaluation.calibration import fit_calibration, fit_thresholds
from train.fusion_fit import FusionProblem, fit_by_woa, fit_logistic


@dataclass(frozen=True, eq=False)
class Features:
    samples: list[Sample]
    by_backbone: dict[str, torch.Tensor]

    @property
    def fused(self) -> torch.Tensor:
        return torch.cat(list(self.by_backbone.values()), 1)

    @property
    def is_covid(self) -> torch.Tensor:
        return torch.tensor([bool(sample.is_covid) for sample in self.samples])

    @property
    def shares(self) -> torch.Tensor:
        """Weights that give both classes half, so that no set's prevalence is built in."""
        sizes = Counter(sample.is_covid for sample in self.samples)
        return torch.tensor([0.5 / sizes[sample.is_covid] for sample in self.samples])


def fusion_problem(network: Network, training: Features) -> FusionProblem:
    inputs = network.fusion.reduce(training.fused).detach()
    return FusionProblem(
        inputs, training.is_covid, training.shares, network.fusion.hidden, rising=True
    )


@torch.no_grad()
def fit_fusion(network: Network, training: Features, seed: int) -> np.ndarray:
    """Standardise the features and let the whales find the MLP. Returns the convergence curve."""
    fusion, spread = network.fusion, training.fused.std(0) + 1e-3
    fusion.reduce.weight.copy_(torch.diag(1 / spread))
    fusion.reduce.bias.copy_(-training.fused.mean(0) / spread)
    optimum = fit_by_woa(fusion_problem(network, training), seed)
    fusion.weights.copy_(torch.from_numpy(optimum.position))
    return optimum.curve


@torch.no_grad()
def fit_backbones_alone(network: Network, training: Features, held_back: Features) -> None:
    for name, backbone in network.backbones.items():
        logistic = fit_logistic(training.by_backbone[name], training.is_covid, training.shares)
        logits = logistic.decision_function(held_back.by_backbone[name].numpy())
        scale = fit_calibration(logits, held_back.is_covid, held_back.shares)
        backbone.alone.weight.copy_(torch.from_numpy(logistic.coef_ * scale.slope))
        backbone.alone.bias.fill_(logistic.intercept_[0] * scale.slope + scale.intercept)


@torch.no_grad()
def calibrate(network: Network, held_back: Features) -> tuple[Calibration, Thresholds]:
    logits = network.fusion(held_back.fused).numpy()
    calibration = fit_calibration(logits, held_back.is_covid, held_back.shares)
    p_covid = calibration.p_covid(logits)
    return calibration, fit_thresholds(p_covid, held_back.is_covid, held_back.shares)
