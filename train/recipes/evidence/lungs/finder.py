"""Trains the lung finder: first on the lung masks, then also on its own outlines elsewhere."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from scipy import ndimage
from torch import nn
from torch.nn import functional
from tqdm import tqdm

from covfuse.model.engines.on_torch import Run
from covfuse.model.network.lung_finder import LungFinder
from covfuse.model.preprocess.geometry import Box, redraw
from covfuse.model.preprocess.lungs import find_lungs
from train.data.augment.exports import Rng
from train.data.masks import read_mask
from train.data.sample import Sample
from train.data.study import whole_scans
from train.recipes.evidence.lungs.views import Outlined, finder_example, read_small
from train.recipes.evidence.preprocessing import PREPROCESSING
from train.recipes.loop import Schedule, fit

MOST_LONE_SLICES = 300
"""Of a source, among those with no mask."""
EFFUSION_WEIGHT = 12
"""Unweighted, so small a part of so few slices is never learnt."""
SMALLEST_LUNG_SHARE = 0.15
"""Of the largest piece of a chest. Anything smaller that stands apart is bowel or trachea."""


class _Objective(nn.Module):
    def __init__(self, finder: LungFinder) -> None:
        super().__init__()
        self.finder = finder

    def forward(self, view: torch.Tensor, masks: torch.Tensor, known: torch.Tensor) -> torch.Tensor:
        logits = self.finder(view)[0].float()
        rarity = torch.tensor([1, EFFUSION_WEIGHT], device=view.device)[:, None, None]
        errors = functional.binary_cross_entropy_with_logits(
            logits, masks, reduction="none", pos_weight=rarity
        )
        found = logits.sigmoid()
        shared, either = (found * masks).sum((2, 3)), (found + masks).sum((2, 3))
        lung_dice = ((2 * shared + 40) / (either + 40))[:, 0].mean()
        # Few slices have an effusion, so its overlap is taken over the batch.
        effusion_dice = ((2 * shared * known).sum(0) + 40) / ((either * known).sum(0) + 40)
        return (errors.mean((2, 3)) * known).sum(1).mean() - lung_dice / 2 - effusion_dice[1] / 8


@dataclass(frozen=True, eq=False)
class _Examples:
    items: list[Outlined]
    chances: np.ndarray

    def __call__(self, rng: Rng) -> tuple[np.ndarray, ...]:
        return finder_example(self.items[rng.choice(len(self.items), p=self.chances)], rng)


def train_finder(
    finder: LungFinder, outlines: dict[Sample, Outlined], schedule: Schedule, checkpoint: Path
) -> None:
    # Small sources count for more than their size, and so do true masks and sick lungs.
    sizes = Counter(sample.source for sample in outlines)
    weights = np.array(
        [
            sizes[sample.source] ** -0.6
            * (1.6 if sample.lung_mask else 1)
            * (1.6 if sample.lesion_mask and sample.is_covid else 1)
            * (3 if item.effusion.any() else 1)
            for sample, item in outlines.items()
        ]
    )
    examples = _Examples(list(outlines.values()), weights / weights.sum())
    decoder = [*finder.lateral.parameters(), *finder.decoder.parameters()]
    optimiser = torch.optim.AdamW(decoder, 3e-3, fused=True)
    fit(_Objective(finder), optimiser, examples, schedule, checkpoint)


def masked_outlines(samples: Sequence[Sample]) -> dict[Sample, Outlined]:
    masked = [sample for sample in samples if sample.lung_mask]
    return {sample: _outlined(sample, None) for sample in tqdm(masked, "lung masks", leave=False)}


def all_outlines(samples: Sequence[Sample], run: Run) -> dict[Sample, Outlined]:
    """Masks come from few patients. The finder's own outlines add other bodies and scanners."""
    chests = [chest.slices for chest in whole_scans(samples)]
    chosen = [sample for chest in chests for sample in chest]
    in_chests = set(chosen)
    rest = [sample for sample in samples if sample not in in_chests]
    chosen += [sample for sample in rest if sample.lung_mask]
    for source in dict.fromkeys(sample.source for sample in rest):
        lone = [sample for sample in rest if sample.source == source and not sample.lung_mask]
        chosen += lone[:: len(lone) // MOST_LONE_SLICES + 1]
    outlines = {each: _outlined(each, run) for each in tqdm(chosen, "outlining", leave=False)}
    for chest in chests:
        if len({outlines[sample].lung.shape for sample in chest}) == 1:
            kept = _connected(np.stack([outlines[sample].lung > 0.5 for sample in chest]))
            for sample, is_lung in zip(chest, kept, strict=True):
                item = outlines[sample]
                if not sample.lung_mask:
                    outlines[sample] = replace(item, lung=item.lung * is_lung)
    return outlines


def _outlined(sample: Sample, run: Run | None) -> Outlined:
    """With its lung mask, or else the finder's. A lesion is lung too, and an effusion is not."""
    image = read_small(sample.path)
    lung, lesion, effusion = (
        read_mask(path, image.shape) if path else np.zeros_like(image)
        for path in (sample.lung_mask, sample.lesion_mask, sample.effusion_mask)
    )
    if run and not sample.lung_mask and not sample.shows_no_lung:
        view = find_lungs(image, run, PREPROCESSING)
        found = redraw(view.lung, view.box, Box.of(image), image.shape)
        lung = np.clip((found - 0.3) / 0.3, 0, 1)
    lung = np.maximum(lung, lesion) * (1 - effusion)
    # The first round has no effusion, and would teach that there never is one.
    knows_effusion = bool(sample.effusion_mask or (run and sample.lung_mask))
    return Outlined(image, lung, effusion, knows_effusion)


def _connected(lung: np.ndarray) -> np.ndarray:
    """Where a chest's outlines are part of a lung, and not a piece apart."""
    labels, _ = ndimage.label(lung)
    sizes = np.bincount(labels.ravel())
    sizes[0] = 0
    is_lung = (sizes > SMALLEST_LUNG_SHARE * sizes.max())[labels]
    return ndimage.maximum_filter(is_lung, (1, 5, 5))
