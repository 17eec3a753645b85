"""Fine-tunes one whole network on the paper's schedule."""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.utils.data import Dataset
from tqdm import tqdm

from covfuse.errors import InputError
from covfuse.model.network.paper_backbones import WholeBackbone
from train.recipes.loop import Schedule, fit, make_accelerator
from train.recipes.paper.networks import pretrained
from train.recipes.paper.protocol import Images
from train.recipes.paper.settings import BATCH_SIZE, MOMENTUM, PaperSettings
from train.recipes.stages import Stage, code_of

RATES_TRIED = 4
EXPLODED_LOSS = 1e3
DEAD_SPREAD = 1e-4
"""Of the validation logits, once every unit has died and all images get one answer."""
CHECKPOINT_EVERY_S = 300
"""VGG-16's checkpoint is a gigabyte."""


class StepDecay(Schedule):
    def rate_share(self, step: int) -> float:
        """Cut tenfold after each third: every 10 of the paper's 30 epochs."""
        return 0.1 ** (3 * step // self.steps)


@dataclass(frozen=True)
class Epochs(Dataset):
    """Endless examples, each epoch in its own order."""

    images: Images
    epoch_size: int
    seed: int

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.float32]:
        epoch, place = divmod(index, self.epoch_size)
        order = np.random.default_rng([self.seed, epoch]).permutation(len(self.images.labels))
        return self.images.pixels[order[place]], np.float32(self.images.labels[order[place]])


class _Diverged(Exception):
    def __init__(self, step: int) -> None:
        self.step = step


class _Objective(nn.Module):
    """Its buffers go into the checkpoint, so a resumed run keeps its curves and its dropout."""

    steps: torch.Tensor
    validation: torch.Tensor
    """Loss and accuracy after each epoch."""

    def __init__(self, network: WholeBackbone, settings: PaperSettings) -> None:
        super().__init__()
        self.network, self.seed = network, settings.seed
        self.register_buffer("steps", torch.tensor(0))
        self.register_buffer("validation", torch.zeros(settings.epochs, 2))

    def forward(self, images: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        torch.manual_seed(self.seed + int(self.steps.add_(1)))
        logits = self.network.alone(self.network.pool(self.network.trunk(images)))
        return binary_cross_entropy_with_logits(logits[:, 0], labels)


def fine_tuned(
    name: str, parts: dict[str, Images], settings: PaperSettings, cache: Path, data_key: str
) -> dict[str, Any]:
    """A network's weights, curves, features and logits. A rate that diverges is cut tenfold."""
    diverged: list[dict[str, float]] = []
    for cuts in range(RATES_TRIED):
        rate = float(f"{settings.rate / 10**cuts:g}")
        made_from = (
            code_of(__name__),
            data_key,
            settings.image_px,
            settings.epochs,
            settings.seed,
            rate,
        )
        stage = Stage.of(cache, f"paper-{name}", *made_from)
        attempt = partial(_attempt, name, parts, settings, rate, stage.checkpoint)
        result = stage.run(attempt, on_every_process=True)
        if "diverged_at_step" not in result:
            return {**result, "rate": rate, "diverged": diverged}
        tqdm.write(f"{name} diverged at step {result['diverged_at_step']} at rate {rate:g}.")
        diverged.append({"rate": rate, "step": result["diverged_at_step"]})
    raise InputError(f"{name} diverged at every rate down to {rate:g}. Give a lower --rate.")


def sgd(network: nn.Module, rate: float, mixed_precision: str) -> torch.optim.SGD:
    """float16's loss scaler may skip the first step, which leaves fused momentum uninitialised."""
    return torch.optim.SGD(network.parameters(), rate, MOMENTUM, fused=mixed_precision != "fp16")


def _attempt(
    name: str, parts: dict[str, Images], settings: PaperSettings, rate: float, checkpoint: Path
) -> dict[str, Any]:
    accelerator = make_accelerator()
    torch.manual_seed(settings.seed)
    network = pretrained(name)
    objective = _Objective(network, settings)
    batch_size = max(2, math.ceil(BATCH_SIZE / accelerator.num_processes))  # Batch norm needs two.
    per_step = batch_size * accelerator.num_processes
    epoch_steps = max(1, len(parts["train"].labels) // per_step)

    def after_step(done: int) -> None:
        # The weights, unlike the loss, are the same in every process, so all stop together.
        if not network.alone.weight.isfinite().all():
            raise _Diverged(done)
        if done % epoch_steps == 0:
            _, logits = _describe(network, parts["validation"])
            labels = torch.from_numpy(parts["validation"].labels)
            loss = binary_cross_entropy_with_logits(logits, labels.float())
            if not (loss < EXPLODED_LOSS and logits.std() > DEAD_SPREAD):
                raise _Diverged(done)
            accuracy = ((logits >= 0) == labels).float().mean()
            objective.validation[done // epoch_steps - 1] = torch.stack([loss, accuracy])
            network.train()

    schedule = StepDecay(
        settings.epochs * epoch_steps,
        batch_size,
        settings.seed,
        max_grad_norm=None,
        checkpoint_every_s=CHECKPOINT_EVERY_S,
    )
    examples = Epochs(parts["train"], epoch_steps * per_step, settings.seed)
    optimiser = sgd(objective, rate, accelerator.mixed_precision)
    try:
        losses = fit(objective, optimiser, examples, schedule, checkpoint, after_step=after_step)
    except _Diverged as error:
        return {"diverged_at_step": error.step}
    described = {part: _describe(network.to(accelerator.device), parts[part]) for part in parts}
    return {
        "weights": network.cpu().state_dict(),
        "features": {part: features for part, (features, _) in described.items()},
        "logits": {part: logits for part, (_, logits) in described.items()},
        "curves": {
            "training_loss": np.reshape(losses, (settings.epochs, -1)).mean(axis=1).tolist(),
            "validation_loss": objective.validation[:, 0].tolist(),
            "validation_accuracy": objective.validation[:, 1].tolist(),
        },
    }


@torch.no_grad()
def _describe(network: WholeBackbone, images: Images) -> tuple[torch.Tensor, torch.Tensor]:
    """The features before the classifier layer, and that layer's logits."""
    network.eval()
    device = network.alone.weight.device
    batches = torch.from_numpy(images.pixels).split(32)
    features = torch.cat([network.pool(network.trunk(batch.to(device))) for batch in batches])
    return features.cpu(), network.alone(features)[:, 0].cpu()
