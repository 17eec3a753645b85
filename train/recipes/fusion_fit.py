"""Finds the fusion MLP's weights with WOA, and fits its rivals on the same features."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from covfuse.model.network.fusion import mlp_logits, mlp_size
from train.woa import Optimum, minimise

WHALES, ITERATIONS = 96, 1500
WEIGHT_LIMIT = 4.0
LEAST_WEIGHT = 0.1
"""Of a rising MLP. It keeps every feature in the score, whatever suits the training sites best."""


@dataclass(frozen=True, eq=False)
class FusionProblem:
    inputs: torch.Tensor
    """(N, inputs), each of about unit spread."""
    is_covid: torch.Tensor
    shares: torch.Tensor
    """Each row's share of the loss."""
    hidden: int
    rising: bool
    """Whether the logit must rise with every input, so that no backbone's map can flip."""
    decay: float = 2e-4

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        inputs, hidden = self.inputs.shape[1], self.hidden
        upper = np.full(mlp_size(inputs, hidden), WEIGHT_LIMIT)
        lower = -upper
        if self.rising:
            lower[: inputs * hidden] = lower[-hidden - 1 : -1] = LEAST_WEIGHT
        return lower, upper

    def loss(self, population: torch.Tensor) -> torch.Tensor:
        """Each weight vector's cross-entropy, plus a little weight decay."""
        rightness = mlp_logits(population, self.inputs).mul_(2 * self.is_covid.float() - 1)
        # logsigmoid takes ten times as long.
        log_likelihood = rightness.sigmoid().clamp(min=1e-30).log() @ self.shares
        return self.decay * population.square().sum(1) - log_likelihood


def fit_by_woa(problem: FusionProblem, seed: int, iterations: int = ITERATIONS) -> Optimum:
    """The whales start at random, near zero, where no hidden unit is saturated."""
    lower, upper = problem.bounds
    start = np.random.default_rng(seed).uniform(lower, upper, (WHALES, len(lower))) / 8
    return minimise(
        lambda pod: problem.loss(torch.from_numpy(pod).float()).numpy(),
        lower,
        upper,
        whales=WHALES,
        iterations=iterations,
        seed=seed,
        start=start,
    )


def fit_rivals(
    problem: FusionProblem, seed: int
) -> dict[str, Callable[[torch.Tensor], np.ndarray]]:
    """The same MLP by Adam, and logistic regression, each as a function from inputs to logits."""
    lower, upper = (torch.from_numpy(bound).float() for bound in problem.bounds)
    start = np.random.default_rng(seed).uniform(*problem.bounds) / 8
    weights = torch.tensor(start[None], dtype=torch.float32, requires_grad=True)
    optimiser = torch.optim.Adam([weights], 0.02)
    for _ in range(1000):
        optimiser.zero_grad()
        problem.loss(weights).sum().backward()
        optimiser.step()
        weights.data.clamp_(lower, upper)
    logistic = fit_logistic(problem.inputs, problem.is_covid, problem.shares)
    return {
        "Adam": lambda inputs: mlp_logits(weights.detach(), inputs)[0].numpy(),
        "logistic regression": lambda inputs: logistic.decision_function(inputs.numpy()),
    }


def fit_logistic(
    inputs: torch.Tensor, is_covid: torch.Tensor, shares: torch.Tensor, inverse_decay: float = 1.0
) -> LogisticRegression:
    counts = (shares * len(shares)).numpy()
    return LogisticRegression(C=inverse_decay, max_iter=1000).fit(
        inputs.numpy(), is_covid.numpy(), counts
    )
