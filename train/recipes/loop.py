"""The one training loop: Accelerate, mixed precision, checkpoints, a progress bar."""

import multiprocessing
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import nn
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from train.hardware import mixed_precision, processes
from train.recipes.stages import save_atomically

Draw = Callable[[np.random.Generator], tuple[np.ndarray, ...]]
"""Makes one training example from nothing but the generator, so a resumed run repeats it.

It must pickle, and so be no closure: loaders on Windows and macOS send it to their workers.
"""


def make_accelerator() -> Accelerator:
    on_cpu = processes().device.type == "cpu"
    return Accelerator(cpu=on_cpu, mixed_precision=mixed_precision())


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    """For each process."""
    seed: int
    max_grad_norm: float | None = 2.0
    checkpoint_every_s: float = 30

    def rate_share(self, step: int) -> float:
        """The share of the full learning rate at a step."""
        progress = (step + 0.5) / self.steps
        return min(progress / 0.06, 1.0, (1 - progress) / 0.7)


class _Examples(Dataset):
    def __init__(self, draw: Draw, seed: int) -> None:
        self.draw, self.seed = draw, seed

    def __getitem__(self, index: int) -> tuple[np.ndarray, ...]:
        return self.draw(np.random.default_rng([self.seed, index]))


def fit(
    objective: nn.Module,
    optimiser: torch.optim.Optimizer,
    draw: Draw | Dataset,
    schedule: Schedule,
    checkpoint: Path,
    after_step: Callable[[int], None] | None = None,
) -> list[float]:
    """Train `objective`, which maps a batch to its loss, and return the loss of each step."""
    accelerator = make_accelerator()
    rates = [group["lr"] for group in optimiser.param_groups]
    objective.to(accelerator.device).to(memory_format=torch.channels_last)
    losses: list[float] = []
    if checkpoint.exists():
        saved: dict[str, Any] = torch.load(checkpoint, map_location="cpu", weights_only=True)
        objective.load_state_dict(saved["objective"])
        optimiser.load_state_dict(saved["optimiser"])
        losses = saved["losses"]
    model, optimiser = accelerator.prepare(objective.train(), optimiser)
    batches = _batches(draw, schedule, len(losses), accelerator)
    progress = tqdm(
        batches,
        checkpoint.stem,
        total=schedule.steps,
        initial=len(losses),
        disable=not accelerator.is_main_process,
    )
    saved_at = time.monotonic()
    for batch in progress:
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * schedule.rate_share(len(losses))
        loss = model(*(part.to(accelerator.device) for part in batch))
        accelerator.backward(loss)
        if schedule.max_grad_norm:
            accelerator.clip_grad_norm_(model.parameters(), schedule.max_grad_norm)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if after_step:
            after_step(len(losses))
        progress.set_postfix(loss=f"{np.mean(losses[-50:]):.3f}", refresh=False)
        if (
            accelerator.is_main_process
            and time.monotonic() - saved_at > schedule.checkpoint_every_s
        ):
            state = {"objective": objective.state_dict(), "optimiser": optimiser.state_dict()}
            save_atomically({**state, "losses": losses}, checkpoint)
            saved_at = time.monotonic()
    objective.cpu().eval()
    return losses


def _batches(
    draw: Draw | Dataset, schedule: Schedule, done: int, accelerator: Accelerator
) -> DataLoader:
    """This process's share of each remaining step."""
    size, count = schedule.batch_size, accelerator.num_processes
    starts = [
        (step * count + accelerator.process_index) * size for step in range(done, schedule.steps)
    ]
    return DataLoader(
        draw if isinstance(draw, Dataset) else _Examples(draw, schedule.seed),
        batch_sampler=[list(range(start, start + size)) for start in starts],
        num_workers=_loader_workers(accelerator),
    )


def _loader_workers(accelerator: Accelerator) -> int:
    """Only a GPU outruns one. Workers that are not forked, as on Windows, each copy the data."""
    if accelerator.device.type != "cuda":
        return 0
    cores = max((os.cpu_count() or 1) // torch.cuda.device_count(), 1)
    return min(cores, 12 if multiprocessing.get_start_method() == "fork" else 3)
