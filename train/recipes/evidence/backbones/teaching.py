"""Runs trained backbones over the crops, so that they can teach the next round."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import torch
from tqdm import tqdm

from covfuse.model.engines.hardware import has_bfloat16, has_cuda
from covfuse.model.network.backbones import OPACITY, TEXTURE, TYPICAL
from covfuse.model.network.network import Network
from covfuse.model.preprocess.geometry import resize
from train.recipes.evidence.backbones.crops import LabelledCrop, Truth

BATCH = 4
HARD_NEGATIVE_EMPHASIS = 4
LEAST_LESION_PX = 40
OTHER_PNEUMONIA_SHARE = 0.02
"""Of the crop."""


def evidence_of(
    network: Network, images: Iterable[np.ndarray], *, rough: bool = False
) -> Iterator[list[torch.Tensor]]:
    """For each image, each trunk's output with its batch axis. `rough` allows 16 bits."""
    device = "cuda" if has_cuda() else "cpu"
    trunks = [each.trunk.to(device) for each in network.backbones.values()]
    remaining = iter(images)
    while batch := list(islice(remaining, BATCH)):
        crops = torch.from_numpy(np.stack(batch))[:, None].to(device)
        with torch.no_grad(), torch.autocast("cpu", enabled=rough and has_bfloat16()):
            outputs = [each.to(memory_format=torch.channels_last)(crops).cpu() for each in trunks]
        yield from map(list, zip(*(each.split(1) for each in outputs), strict=True))
    network.cpu()


def teachers_evidence(network: Network, crops: Sequence[LabelledCrop]) -> torch.Tensor:
    """uint8 (N, 2, rows, columns): the backbones' mean opacity, and how much of it is typical."""
    images = (crop.as_served for crop in tqdm(crops, "teaching", leave=False))
    means = (
        torch.cat(each)[:, :TEXTURE].mean(0) for each in evidence_of(network, images, rough=True)
    )
    return torch.stack([(255 * each).round().byte() for each in means])


def as_taught(crop: LabelledCrop, evidence: torch.Tensor) -> LabelledCrop:
    """A COVID slice with no mask gets the teacher's. One that fooled it is drawn more often."""
    opacity, typical = (
        resize(evidence[channel].numpy(), crop.lung.shape) / 255 * crop.lung
        for channel in (OPACITY, TYPICAL)
    )
    if not crop.sample.is_covid:
        crop = replace(crop, emphasis=1 + HARD_NEGATIVE_EMPHASIS * float(typical.max()))
    if crop.truth is not Truth.LABEL_ONLY:
        return crop
    if not crop.sample.is_covid:
        # Another pneumonia looks the same, and only its set's artefacts could tell it apart.
        is_pneumonia = (typical > 0.5).mean() > OTHER_PNEUMONIA_SHARE
        return replace(crop, emphasis=0) if is_pneumonia else replace(crop, truth=Truth.TAUGHT)
    lesion = np.clip((opacity - 0.25) / 0.35, 0, 1)
    if lesion.sum() < LEAST_LESION_PX:
        return crop  # Either the slice is clear or the teacher missed it, so it teaches nothing.
    layers = np.stack([*crop.layers[:2], (lesion * 255).astype(np.uint8)])
    return replace(crop, layers=layers, truth=Truth.TAUGHT)
