import torch

from covfuse.model.network.fusion import LEAK, mlp_logits, mlp_size
from train.recipes.fusion_fit import FusionProblem, fit_by_woa


def problem(rising):
    torch.manual_seed(0)
    inputs = torch.randn(300, 2)
    return FusionProblem(
        inputs, inputs[:, 0] > inputs[:, 1], torch.full((300,), 1 / 300), 3, rising
    )


def test_the_batched_mlp_is_the_plain_one():
    torch.manual_seed(0)
    population, features = torch.randn(5, mlp_size(4, 3)), torch.randn(7, 4)
    for weights, logits in zip(population, mlp_logits(population, features), strict=True):
        summed = features @ weights[:12].view(3, 4).T + weights[12:15]
        plain = (summed.tanh() + LEAK * summed) @ weights[15:18] + weights[18]
        torch.testing.assert_close(logits, plain)


def test_the_whales_find_a_separating_mlp():
    free = problem(rising=False)
    weights = torch.tensor(fit_by_woa(free, seed=0, iterations=300).position[None]).float()
    assert ((mlp_logits(weights, free.inputs)[0] > 0) == free.is_covid).float().mean() > 0.95


def test_a_rising_mlp_rises_even_where_the_data_falls():
    rising = problem(rising=True)
    weights = torch.tensor(fit_by_woa(rising, seed=0, iterations=100).position[None]).float()
    inputs = (rising.inputs * 10).requires_grad_()
    mlp_logits(weights, inputs).sum().backward()
    assert (inputs.grad > 0).all()
