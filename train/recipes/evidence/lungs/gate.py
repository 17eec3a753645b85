"""Fits the gate on the lung finder's features, and scores it on sources it never saw."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from sklearn.covariance import LedoitWolf
from sklearn.linear_model import LogisticRegression
from tqdm import trange

from covfuse.model.bundle.schema import Architecture
from covfuse.model.engines.on_torch import Run
from covfuse.model.network.gate import OTHER, Gate
from covfuse.model.network.lung_finder import TEXTURE_FEATURES
from covfuse.model.prediction import Refusal
from covfuse.model.preprocess.lungs import find_lungs
from covfuse.model.preprocess.prepare import prepare
from covfuse.scans.read import read_slice
from train.data.augment.exports import Rng
from train.data.sample import Sample
from train.data.study import whole_scans
from train.recipes.evidence.lungs.other_images import doodle, reformat, source_of
from train.recipes.evidence.lungs.views import Outlined, read_small, reexport
from train.recipes.evidence.preprocessing import PREPROCESSING

LOST_TO_CLASS, LOST_TO_DISTANCE = 0.025, 0.004
"""What each limit refuses of harshly re-exported chest slices. Real ones are refused far less."""
HELD_BACK_EVERY = 6
"""One training patient in so many sets the limits. The validation patients are for calibration."""
MADE_UP = ""


@dataclass(frozen=True, eq=False)
class GateData:
    features: torch.Tensor
    classes: torch.Tensor
    is_typical: torch.Tensor
    """Upright, with lung, and in a window that shows it."""
    is_held_back: torch.Tensor
    sources: list[str]


def gather_gate_data(
    run: Run, outlines: dict[Sample, Outlined], others: list[Path], count: int, seed: int
) -> GateData:
    rng, samples = np.random.default_rng(seed), list(outlines)
    by_source = [[s for s in samples if s.source == n] for n in sorted({s.source for s in samples})]
    chests = ([outlines[each].image for each in chest.slices] for chest in whole_scans(samples))
    stacks = [np.stack(each) for each in chests if len({image.shape for image in each}) == 1]
    real = [(source_of(path), read_small(path)) for path in others]
    rows = []
    for _ in trange(count, desc="gate features"):
        group = by_source[rng.integers(len(by_source))]
        sample, kind = group[rng.integers(len(group))], rng.random()
        chest, turns = outlines[sample], int(rng.choice(4, p=[0.7, 0.1, 0.1, 0.1]))
        source, label, is_typical, is_held_back = MADE_UP, turns, False, False
        if kind < 0.6:
            image = _exported(chest, rng)
            is_typical = turns == 0 and chest.lung.mean() > 0.01
            is_held_back = is_typical and _is_held_back(sample)
        elif kind < 0.63:
            image = np.clip((chest.image - rng.uniform(0.45, 0.75)) * 2, 0, 1)
        else:
            if kind < 0.85:
                source, image = real[rng.integers(len(real))]
            elif kind < 0.94 and stacks:
                image = reformat(stacks[rng.integers(len(stacks))], rng)
            else:
                image = doodle(rng) if kind < 0.98 else 1 - chest.image
            label, image = OTHER, _exported(Outlined.blank(image), rng)
        view = find_lungs(np.ascontiguousarray(np.rot90(image, -turns)), run, PREPROCESSING)
        rows.append((view.gate_features.copy(), label, is_typical, is_held_back, source))
    *columns, sources = zip(*rows, strict=True)
    features, classes, typical, held_back = (torch.from_numpy(np.array(each)) for each in columns)
    return GateData(features, classes, typical, held_back, list(sources))


def fit_gate(data: GateData, without: str | None = None) -> Gate:
    """`without` leaves one source of other images out."""
    used = torch.tensor([source != without for source in data.sources]) & ~data.is_held_back
    features = data.features[used]
    centre, spread = features.mean(0), features.std(0) + 1e-3
    logistic = LogisticRegression(C=0.03, max_iter=300, tol=1e-3)
    logistic.fit(((features - centre) / spread).numpy(), data.classes[used].numpy())
    gate = Gate()
    gate.classifier.weight.copy_(torch.from_numpy(logistic.coef_) / spread)
    gate.classifier.bias.copy_(
        torch.from_numpy(logistic.intercept_) - gate.classifier.weight @ centre
    )

    texture = data.features[data.is_typical & used, :TEXTURE_FEATURES]
    scale = spread[:TEXTURE_FEATURES]
    precision = LedoitWolf().fit((texture / scale).double().numpy()).precision_
    gate.centre.copy_(texture.mean(0))
    gate.whitening.copy_(torch.from_numpy(np.linalg.cholesky(precision)) / scale[:, None])

    unseen = data.is_held_back if data.is_held_back.any() else data.is_typical
    classes, distances = gate(data.features[unseen])
    gate.min_chest.copy_(classes[:, 0].quantile(LOST_TO_CLASS).clamp(0.5, 0.95))
    gate.max_distance.copy_(distances.quantile(1 - LOST_TO_DISTANCE))
    return gate


def refused_by_source(
    data: GateData, run: Run, others: list[Path], architecture: Architecture
) -> dict[str, tuple[int, int]]:
    """For each source, how many of how many images a gate fitted without it refuses."""
    counts = {}
    for source in sorted({source_of(path) for path in others}):
        gate = fit_gate(data, without=source)
        scans = (read_slice(path) for path in others if source_of(path) == source)
        results = [prepare(scan, run, gate, architecture, PREPROCESSING) for scan in scans]
        counts[source] = (sum(isinstance(each, Refusal) for each in results), len(results))
    return counts


def _is_held_back(sample: Sample) -> bool:
    return zlib.crc32(f"{sample.source} {sample.patient}".encode()) % HELD_BACK_EVERY == 0


def _exported(item: Outlined, rng: Rng) -> np.ndarray:
    return item.image if rng.random() < 0.15 else reexport(item, rng, paint=0.25).image
