"""Trains the lung finder: first on the lung masks, then also on its own outlines elsewhere."""

from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from tqdm import tqdm

from covfuse.model.engines.run import on_torch
from covfuse.model.network.lung_finder import LungFinder, find_lungs
from covfuse.model.preprocess.geometry import Box, redraw
from train.data.masks import read_mask
from train.data.sample import Sample
from train.recipes.evidence.views import Outlined, lung_finder_example, read_small
from train.recipes.loop import Schedule, fit

MAX_SELF_LABELLED = 900


class _Objective(nn.Module):
    def __init__(self, finder: LungFinder) -> None:
        super().__init__()
        self.finder = finder

    def forward(self, view: torch.Tensor, lung: torch.Tensor) -> torch.Tensor:
        logits = self.finder(view)[0].float()
        found = logits.sigmoid()
        overlap = (2 * (found * lung).sum((1, 2, 3)) + 5) / ((found + lung).sum((1, 2, 3)) + 5)
        return functional.binary_cross_entropy_with_logits(logits, lung) + (1 - overlap.mean()) / 2


def outline(samples: list[Sample], finder: LungFinder) -> list[Outlined]:
    """Each slice with its lung mask, or else the finder's. A marked lesion is lung too."""
    run, outlined = on_torch(finder), []
    for sample in tqdm(samples, "outlining lungs", leave=False):
        image = read_small(sample.path)
        if sample.lung_mask:
            lung = read_mask(sample.lung_mask, image.shape)
        elif sample.is_covid is None:
            lung = np.zeros_like(image)
        else:
            seen = find_lungs(image, run)
            found = redraw(seen.lung, seen.view, Box.of(image), image.shape)
            lung = (found > 0.4).astype(np.float32)
        if sample.lesion_mask:
            lung = np.maximum(lung, read_mask(sample.lesion_mask, image.shape))
        outlined.append(Outlined(image, lung))
    return outlined


def train_lung_finder(
    finder: LungFinder,
    samples: list[Sample],
    schedule: Schedule,
    checkpoint: Path,
    *,
    self_labelled: bool,
) -> None:
    """Masks come from few patients. Self-labelled slices add other bodies and scanners."""
    groups = [[sample for sample in samples if sample.lung_mask]]
    if self_labelled:
        rest = [sample for sample in samples if not sample.lung_mask]
        plain = [sample for sample in rest if not sample.lesion_mask]
        groups += [
            plain[:: len(plain) // MAX_SELF_LABELLED + 1],
            [sample for sample in rest if sample.lesion_mask],
        ]
    pools = [outline(group, finder) for group in groups]
    chances = np.array([0.5, 0.38, 0.12][: len(pools)]) * [bool(pool) for pool in pools]

    def draw(rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        pool = pools[rng.choice(len(pools), p=chances / chances.sum())]
        return lung_finder_example(pool[rng.integers(len(pool))], rng)

    decoder = [*finder.lateral.parameters(), *finder.decoder.parameters()]
    fit(_Objective(finder), torch.optim.AdamW(decoder, 3e-3), draw, schedule, checkpoint)
