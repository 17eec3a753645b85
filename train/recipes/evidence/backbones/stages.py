"""The cached stages that make the backbones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from covfuse.model.bundle.files import stored_weights
from covfuse.model.network.backbones import EvidenceBackbone
from covfuse.model.network.network import Network
from train.data.sample import Sample
from train.recipes.evidence.backbones.crops import LabelledCrop
from train.recipes.evidence.backbones.examples import Examples
from train.recipes.evidence.backbones.finetune import finetune
from train.recipes.evidence.backbones.int8 import round_weights
from train.recipes.evidence.backbones.teaching import as_taught, teachers_evidence
from train.recipes.evidence.backbones.thinning import thin_vgg
from train.recipes.evidence.teacher import Teacher
from train.recipes.imagenet import fill_resnet_stages, imagenet
from train.recipes.loop import Schedule
from train.recipes.stages import Stage, code_of

THINNING_CROPS = 48
FIRST_ROUND_SHARE = 0.3
"""Of the steps, where no teacher is given. That round learns from the masks, then teaches."""


@dataclass(frozen=True)
class Prepared:
    crops: list[LabelledCrop]
    key: object
    """What they were made from, for the stages that follow."""

    def part(self, samples: Sequence[Sample]) -> "Prepared":
        wanted = set(samples)
        places = [index for index, crop in enumerate(self.crops) if crop.sample in wanted]
        return Prepared([self.crops[index] for index in places], (self.key, places))


def evidence_backbones(network: Network) -> dict[str, EvidenceBackbone]:
    pairs = network.backbones.items()
    return {name: each for name, each in pairs if isinstance(each, EvidenceBackbone)}


def learn_backbones(
    network: Network,
    data: Prepared,
    teacher: Teacher | None,
    starts_from_teacher: bool,
    schedule: Schedule,
    cache: Path,
) -> list[float]:
    """Fine-tune from the teacher or from ImageNet. Returns each step's loss."""
    code = (code_of(__name__), str(network.backbones))
    if teacher:
        lessons = _taught(data, teacher.network, (code, teacher), cache)
        # A later pass should not repeat an earlier one's examples.
        schedule = replace(schedule, seed=schedule.seed + int(teacher.info.weights_sha256[:6], 16))
        if starts_from_teacher:
            _take_weights(network, teacher.network)
        stage = Stage.of(cache, "backbones", lessons.key, starts_from_teacher, schedule)
        return _round(network, lessons, schedule, stage, from_imagenet=not starts_from_teacher)
    early = replace(schedule, steps=max(round(FIRST_ROUND_SHARE * schedule.steps), 1))
    late = replace(schedule, steps=max(schedule.steps - early.steps, 1), seed=schedule.seed + 1)
    first = Stage.of(cache, "backbones", code, data.key, early)
    losses = _round(network, data, early, first, from_imagenet=True)
    lessons = _taught(data, network, first, cache)
    second = Stage.of(cache, "backbones", lessons.key, late)
    return losses + _round(network, lessons, late, second, from_imagenet=False)


def _taught(data: Prepared, teacher: Network, teacher_key: object, cache: Path) -> Prepared:
    stage = Stage.of(cache, "lessons", data.key, teacher_key)
    evidence = stage.run(lambda: teachers_evidence(teacher, data.crops))
    return Prepared([as_taught(*pair) for pair in zip(data.crops, evidence, strict=True)], stage)


def _round(
    network: Network, data: Prepared, schedule: Schedule, stage: Stage, *, from_imagenet: bool
) -> list[float]:
    backbones = evidence_backbones(network)

    def make() -> dict[str, object]:
        if from_imagenet:
            torch.manual_seed(schedule.seed)
            _take_imagenet(backbones, data.crops)
        losses = finetune(backbones, Examples(data.crops), schedule, stage.checkpoint)
        for backbone in backbones.values():
            round_weights(backbone.trunk)
        return {"losses": losses} | {name: stored_weights(each) for name, each in backbones.items()}

    result = stage.run(make, on_every_process=True)
    for name, backbone in backbones.items():
        backbone.load_state_dict(result[name])
    return result["losses"]


def _take_imagenet(backbones: dict[str, EvidenceBackbone], crops: list[LabelledCrop]) -> None:
    fill_resnet_stages(backbones["resnet50"].trunk.stages, imagenet("resnet50"))
    images = np.stack([crop.as_served for crop in crops[:: len(crops) // THINNING_CROPS + 1]])
    thin_vgg(imagenet("vgg16"), backbones["vgg16"].trunk.stages, torch.from_numpy(images)[:, None])


def _take_weights(network: Network, teacher: Network) -> None:
    """Not strictly: a trunk of format 1 has a texture probe, and no detail."""
    for name, backbone in network.backbones.items():
        backbone.trunk.load_state_dict(teacher.backbones[name].trunk.state_dict(), strict=False)
