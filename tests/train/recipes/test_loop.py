import numpy as np
import pytest
import torch
from torch import nn

from train.recipes.loop import Schedule, fit
from train.recipes.stages import Stage


class Line(nn.Module):
    def __init__(self):
        super().__init__()
        self.slope = nn.Parameter(torch.zeros(()))

    def forward(self, x):
        return (self.slope * x - 3 * x).square().mean()


def run(checkpoint, after_step=None):
    line = Line()
    losses = fit(
        line,
        torch.optim.Adam(line.parameters(), 0.3),
        lambda rng: (rng.normal(size=1).astype(np.float32),),
        Schedule(steps=60, batch_size=4, seed=0, checkpoint_every_s=0),
        checkpoint,
        after_step,
    )
    return line.slope.item(), losses


def test_a_killed_run_resumes_to_the_same_weights(tmp_path):
    def die(step):
        if step == 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "killed.checkpoint", die)
    steps = []
    resumed = run(tmp_path / "killed.checkpoint", steps.append)
    assert steps[0] == 20
    assert resumed == run(tmp_path / "whole.checkpoint")
    assert resumed[0] == pytest.approx(3, abs=0.1)


def test_a_stage_runs_again_only_when_its_inputs_change(tmp_path):
    assert Stage.of(tmp_path, "stage", "a").run(lambda: 1) == 1
    assert Stage.of(tmp_path, "stage", "a").run(lambda: 2) == 1
    assert Stage.of(tmp_path, "stage", "b").run(lambda: 3) == 3
