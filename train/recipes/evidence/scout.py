"""The stages that come before the backbones: the lung finder and the gate."""

import hashlib
from pathlib import Path

import torch

from covfuse.model.bundle.files import stored_weights
from covfuse.model.network.lung_finder import LungFinder
from covfuse.model.network.network import Network
from train.data.split import Split
from train.recipes.evidence.gate_fit import fit_gate, gather_gate_data, refused_by_source
from train.recipes.evidence.lung_finder import train_lung_finder
from train.recipes.evidence.settings import ARCHITECTURE, Settings
from train.recipes.imagenet import fill_resnet_stages, imagenet
from train.recipes.loop import Schedule
from train.recipes.stages import Stage, fingerprint

MAX_LUNG_STEPS, LUNG_BATCH = 600, 16
GATE_IMAGES = 6000


def learn_lungs(network: Network, split: Split, settings: Settings, cache: Path) -> Stage:
    steps = min(settings.steps, MAX_LUNG_STEPS)
    made_from: object = fingerprint(split.train)
    for self_labelled in (False, True):
        schedule = Schedule(steps, LUNG_BATCH, settings.seed + self_labelled)
        stage = made_from = Stage.of(cache, "lungs", made_from, schedule)
        network.lung_finder.load_state_dict(
            _lung_round(network, split, schedule, stage, self_labelled)
        )
    return stage


def _lung_round(
    network: Network, split: Split, schedule: Schedule, stage: Stage, self_labelled: bool
) -> dict[str, torch.Tensor]:
    def make() -> dict[str, torch.Tensor]:
        torch.manual_seed(schedule.seed)
        finder = network.lung_finder if self_labelled else LungFinder()
        if not self_labelled:
            fill_resnet_stages(finder.encoder, imagenet("resnet18"))
        train_lung_finder(
            finder, split.train, schedule, stage.checkpoint, self_labelled=self_labelled
        )
        return stored_weights(finder)

    return stage.run(make, on_every_process=True)


def learn_gate(
    network: Network, split: Split, others: list[Path], seed: int, lungs: object, cache: Path
) -> dict[str, tuple[int, int]]:
    """Returns, for each source of other images, how many of how many are refused unseen."""
    finder = network.lung_finder

    def make() -> dict[str, object]:
        data = gather_gate_data(finder, split, others, GATE_IMAGES, seed)
        refused = refused_by_source(data, finder, others, ARCHITECTURE)
        return {"weights": fit_gate(data).state_dict(), "refused": refused}

    images = [(path.name, hashlib.sha256(path.read_bytes()).digest()) for path in others]
    chests = fingerprint(split.train + split.validation)
    result = Stage.of(cache, "gate", lungs, chests, images, GATE_IMAGES, seed).run(make)
    network.gate.load_state_dict(result["weights"])
    return result["refused"]
