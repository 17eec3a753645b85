"""Fits the gate on the lung finder's features, and scores it on sources it never saw."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from sklearn.covariance import LedoitWolf
from sklearn.linear_model import LogisticRegression
from tqdm import trange

from covfuse.errors import InputError
from covfuse.model.bundle.schema import Architecture
from covfuse.model.engines.run import Run, on_torch
from covfuse.model.network.gate import OTHER, Gate
from covfuse.model.network.lung_finder import TEXTURE_FEATURES, LungFinder, find_lungs
from covfuse.model.prediction import Refusal
from covfuse.model.preprocess.crop import prepare
from covfuse.scans.read import read_slice
from train.data.augment.exports import Rng
from train.data.datasets import slice_files
from train.data.sample import Sample
from train.data.split import Split
from train.recipes.evidence.gate_images import doodle, read_stacks, reformat
from train.recipes.evidence.lung_finder import outline
from train.recipes.evidence.views import Outlined, read_small, reexport

MAX_SLICES_PER_SOURCE = 600
REAL_SLICES_LOST = 0.004
"""The share of held-back chest slices that each of the gate's two limits may refuse."""
MADE_UP = ""


@dataclass(frozen=True, eq=False)
class GateData:
    features: torch.Tensor
    classes: torch.Tensor
    is_typical: torch.Tensor
    """Upright, with lung, and in a window that shows it."""
    sources: list[str]
    held_back: torch.Tensor
    """Features of upright chest slices from the validation patients."""


def source_of(path: Path) -> str:
    """Files that are not chest CT name their source before the first underscore."""
    return path.stem.partition("_")[0]


def other_images(folder: Path) -> list[Path]:
    paths = slice_files(folder) if folder.is_dir() else []
    if not paths:
        raise InputError(
            f"{folder} holds no images. Give a folder of images that are not chest CT."
        )
    return paths


def gather_gate_data(
    finder: LungFinder, split: Split, others: list[Path], count: int, seed: int
) -> GateData:
    rng, run = np.random.default_rng(seed), on_torch(finder)
    chests = outline(_spread(split.train), finder)
    stacks = read_stacks(split.train)
    real = [(source_of(path), read_small(path)) for path in others]
    features, classes, is_typical, sources = [], [], [], []
    for _ in trange(count, desc="gate features"):
        source, typical, turns = MADE_UP, False, int(rng.choice(4, p=[0.64, 0.12, 0.12, 0.12]))
        chest, kind = chests[rng.integers(len(chests))], rng.random()
        if kind < 0.56:
            label, image = turns, _exported(chest, rng)
            typical = turns == 0 and chest.lung.mean() > 0.01
        elif kind < 0.6:
            label, image = turns, np.clip((chest.image - rng.uniform(0.45, 0.75)) * 2, 0, 1)
        else:
            if kind < 0.84:
                source, image = real[rng.integers(len(real))]
            elif kind < 0.94 and stacks:
                image = reformat(stacks[rng.integers(len(stacks))], rng)
            else:
                image = doodle(rng) if kind < 0.98 else 1 - chest.image
            label, image = OTHER, _exported(Outlined(image, np.zeros_like(image)), rng)
        features.append(_features(np.rot90(image, -turns), run))
        classes.append(label)
        is_typical.append(typical)
        sources.append(source)
    validation = outline(_spread(split.validation), finder)
    held_back = [_features(each.image, run) for each in validation if each.lung.mean() > 0.02]
    return GateData(
        torch.stack(features),
        torch.tensor(classes),
        torch.tensor(is_typical),
        sources,
        torch.stack(held_back),
    )


def fit_gate(data: GateData, without: str | None = None) -> Gate:
    """`without` leaves one source of other images out."""
    used = torch.tensor([source != without for source in data.sources])
    features = data.features[used]
    centre, spread = features.mean(0), features.std(0) + 1e-3
    logistic = LogisticRegression(C=0.03, max_iter=300, tol=1e-3)
    logistic.fit(((features - centre) / spread).numpy(), data.classes[used].numpy())
    gate = Gate()
    gate.classifier.weight.copy_(torch.from_numpy(logistic.coef_) / spread)
    gate.classifier.bias.copy_(
        torch.from_numpy(logistic.intercept_) - gate.classifier.weight @ centre
    )

    texture, scale = data.features[data.is_typical, :TEXTURE_FEATURES], spread[:TEXTURE_FEATURES]
    precision = LedoitWolf().fit((texture / scale).double().numpy()).precision_
    gate.centre.copy_(texture.mean(0))
    gate.whitening.copy_(torch.from_numpy(np.linalg.cholesky(precision)) / scale[:, None])

    classes, distances = gate(data.held_back)
    gate.min_chest.copy_(classes[:, 0].quantile(REAL_SLICES_LOST).clamp(0.5, 0.95))
    gate.max_distance.copy_(distances.quantile(1 - REAL_SLICES_LOST))
    return gate


def refused_by_source(
    data: GateData, finder: LungFinder, others: list[Path], architecture: Architecture
) -> dict[str, tuple[int, int]]:
    """For each source, how many of how many images a gate fitted without it refuses."""
    run, counts = on_torch(finder), {}
    for source in sorted({source_of(path) for path in others}):
        gate = fit_gate(data, without=source)
        scans = (read_slice(path) for path in others if source_of(path) == source)
        refused = [isinstance(prepare(scan, run, gate, architecture), Refusal) for scan in scans]
        counts[source] = (sum(refused), len(refused))
    return counts


def _spread(samples: list[Sample]) -> list[Sample]:
    """Some of each source, and all of the small ones."""
    sources = dict.fromkeys(sample.source for sample in samples)
    groups = [[sample for sample in samples if sample.source == source] for source in sources]
    return [
        sample for group in groups for sample in group[:: len(group) // MAX_SLICES_PER_SOURCE + 1]
    ]


def _exported(item: Outlined, rng: Rng) -> np.ndarray:
    return item.image if rng.random() < 0.15 else reexport(item, rng, paint=0.15).image


def _features(image: np.ndarray, run: Run) -> torch.Tensor:
    return torch.tensor(find_lungs(np.ascontiguousarray(image), run).gate_features)
