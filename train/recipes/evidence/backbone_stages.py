"""The stages that make the backbones and their features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from covfuse.model.bundle.files import stored_weights
from covfuse.model.network.backbones import EvidenceBackbone
from covfuse.model.network.network import Network
from train.data.sample import Sample
from train.recipes.evidence.crops import LabelledCrop
from train.recipes.evidence.evidence import as_taught, features_of, teachers_opacity
from train.recipes.evidence.examples import Examples, reexported
from train.recipes.evidence.features import Features
from train.recipes.evidence.finetune import finetune
from train.recipes.evidence.int8_fit import round_weights
from train.recipes.evidence.settings import ARCHITECTURE, Settings
from train.recipes.evidence.teacher import Teacher
from train.recipes.evidence.thinning import thin_vgg
from train.recipes.imagenet import fill_resnet_stages, imagenet
from train.recipes.loop import Schedule
from train.recipes.stages import Stage

THINNING_CROPS = 48


@dataclass(frozen=True)
class Prepared:
    crops: list[LabelledCrop]
    key: object
    """What they were made from, for the stages that follow."""

    def part(self, samples: Sequence[Sample]) -> "Prepared":
        wanted = set(samples)
        places = [index for index, crop in enumerate(self.crops) if crop.sample in wanted]
        return Prepared([self.crops[index] for index in places], (self.key, places))


def taught(data: Prepared, teacher: Teacher, cache: Path) -> Prepared:
    stage = Stage.of(cache, "lesions", data.key, teacher)
    backbones = list(teacher.network.backbones.values())
    opacities = stage.run(lambda: teachers_opacity(backbones, data.crops))
    return Prepared([as_taught(*pair) for pair in zip(data.crops, opacities, strict=True)], stage)


def learn_backbone(
    network: Network,
    name: str,
    data: Prepared,
    start: Teacher | None,
    settings: Settings,
    cache: Path,
) -> tuple[Stage, list[float]]:
    """Fine-tune from `start` or from ImageNet. Returns the stage and each step's loss."""
    # A later pass should not repeat an earlier one's examples.
    seed = settings.seed + (int(start.info.weights_sha256[:6], 16) if start else 0)
    schedule = Schedule(settings.steps, settings.batch_size, seed)
    stage = Stage.of(cache, name, data.key, start, schedule)
    backbone = network.backbones[name]
    assert isinstance(backbone, EvidenceBackbone)

    def make() -> dict[str, object]:
        torch.manual_seed(settings.seed)
        first = start.network.backbones[name] if start else _from_imagenet(name, data.crops)
        backbone.load_state_dict(first.state_dict())
        losses = finetune(name, backbone, Examples(data.crops), schedule, stage.checkpoint)
        round_weights(backbone.trunk)
        return {"weights": stored_weights(backbone), "losses": losses}

    result = stage.run(make, on_every_process=True)
    backbone.load_state_dict(result["weights"])
    return stage, result["losses"]


def _from_imagenet(name: str, crops: list[LabelledCrop]) -> EvidenceBackbone:
    if name == "resnet50":
        backbone = EvidenceBackbone.resnet50()
        fill_resnet_stages(backbone.trunk.stages, imagenet(name))
        return backbone
    backbone = EvidenceBackbone.vgg16(ARCHITECTURE.vgg_widths)
    images = np.stack([crop.image for crop in crops[:: len(crops) // THINNING_CROPS + 1]])
    thin_vgg(imagenet(name), backbone.trunk.stages, torch.from_numpy(images)[:, None])
    return backbone


def pooled_features(
    network: Network,
    stages: dict[str, Stage],
    data: Prepared,
    cache: Path,
    as_it_is: slice = slice(None),
    exported: slice = slice(0),
) -> Features:
    """Of some crops as they are, then of some as another scanner and viewer would give them."""
    rng = np.random.default_rng(0)
    crops = data.crops[as_it_is] + [reexported(crop, rng) for crop in data.crops[exported]]
    evidence, activations = {}, {}
    for name, backbone in network.backbones.items():
        stage = Stage.of(cache, "features", stages[name], data.key, as_it_is, exported)
        evidence[name], activations[name] = stage.run(partial(features_of, backbone, crops))
    lung_shares = [float(crop.lung.mean()) for crop in crops]
    return Features([crop.sample for crop in crops], evidence, activations, lung_shares)
