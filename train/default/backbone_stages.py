"""The stages that make the backbones and their features."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from covfuse.model.backbones import EvidenceBackbone
from covfuse.model.bundle import stored_weights
from covfuse.model.network import Network
from train.default.crops import LabelledCrop
from train.default.evidence import as_taught, features_of, teachers_opacity
from train.default.examples import Examples
from train.default.finetune import finetune
from train.default.head import Features
from train.default.settings import ARCHITECTURE, Settings
from train.default.teacher import Teacher
from train.default.thinning import thin_vgg
from train.imagenet import fill_resnet_stages, imagenet
from train.loop import Schedule
from train.stages import Stage

THINNING_CROPS = 48


@dataclass(frozen=True)
class Prepared:
    """Crops, and the stage they came from."""

    crops: list[LabelledCrop]
    stage: Stage


def taught(data: Prepared, teacher: Teacher, cache: Path) -> Prepared:
    stage = Stage.of(cache, "lesions", data.stage, teacher)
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
    stage = Stage.of(cache, name, data.stage, start, schedule)
    backbone = network.backbones[name]
    assert isinstance(backbone, EvidenceBackbone)

    def make() -> dict[str, object]:
        torch.manual_seed(settings.seed)
        first = start.network.backbones[name] if start else _from_imagenet(name, data.crops)
        backbone.load_state_dict(first.state_dict())
        losses = finetune(name, backbone, Examples(data.crops), schedule, stage.checkpoint)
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
    network: Network, stages: dict[str, Stage], data: Prepared, cache: Path
) -> Features:
    def of(name: str) -> torch.Tensor:
        stage = Stage.of(cache, "features", stages[name], data.stage)
        return stage.run(lambda: features_of(network.backbones[name], data.crops))

    return Features([crop.sample for crop in data.crops], {name: of(name) for name in stages})
