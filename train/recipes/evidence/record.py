"""What a bundle tells about its making: credits, curves, and the figures only training has."""

import subprocess
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure as Canvas
from scipy.ndimage import uniform_filter1d
from scipy.stats import binomtest

from covfuse.model.bundle.schema import Architecture, BundleInfo, Figure
from covfuse.model.network.network import Network
from train.credits import SCORED_ONLY, training_credits
from train.data.sample import Sample
from train.data.split import Split
from train.evaluation.metrics import auc
from train.evaluation.plots import png
from train.evaluation.scorecard import REFUSALS
from train.recipes.evidence.backbones.crops import LabelledCrop
from train.recipes.evidence.classifier import Fitted
from train.recipes.evidence.head import Features, truly_labelled
from train.recipes.evidence.preprocessing import PREPROCESSING
from train.recipes.evidence.settings import Settings
from train.recipes.evidence.teacher import Teacher
from train.recipes.fusion_fit import ITERATIONS, WHALES, FusionProblem, fit_rivals
from train.recipes.stages import code_of, fingerprint

OPTIMISERS = "WOA against other fits of the same features"
LIBRARIES = (
    *("torch", "torchvision", "timm", "accelerate", "openvino", "numpy", "scipy", "scikit-learn"),
    *("opencv-python-headless", "pillow", "pydicom"),
)


def provenance(samples: Sequence[Sample]) -> dict[str, Any]:
    """What a repeat of the run would need to match."""
    sources = dict.fromkeys(sample.source for sample in samples)
    return {
        "commit": _commit(),
        "code_sha256": code_of("train.recipes.evidence.recipe"),
        "data_sha256": {n: fingerprint(s for s in samples if s.source == n) for n in sources},
        "libraries": {name: version(name) for name in LIBRARIES},
    }


def _commit() -> str | None:
    """None outside a clone. It ends in -dirty if the clone has changes."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    with suppress(OSError, subprocess.CalledProcessError):
        run = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, check=True)
        return run.stdout.decode().strip()
    return None


def bundle_info(
    architecture: Architecture,
    split: Split,
    settings: Settings,
    teacher: Teacher | None,
    fitted: Fitted,
) -> BundleInfo:
    samples = [*split.train, *split.validation, *split.test]
    uses = {sample.source: "training, calibration and test" for sample in samples}
    uses |= {settings.not_chest.name: "the gate"} if settings.not_chest else {}
    uses |= {path.name: SCORED_ONLY for path in settings.external}
    failures = Path(__file__).with_name("known_failures.txt").read_text(encoding="utf-8")
    return BundleInfo(
        name=settings.name,
        architecture=architecture,
        preprocessing=PREPROCESSING,
        calibration=fitted.calibration,
        thresholds=fitted.thresholds,
        int8_ceilings=fitted.int8_ceilings,
        data=training_credits(uses, teacher.info if teacher else None, "through the teacher"),
        known_failures=tuple(failures.splitlines()),
        training={
            "recipe": "default",
            "seed": settings.seed,
            "steps": settings.steps,
            "batch_size": settings.batch_size,
            "cross_validation_steps": settings.cross_validation_steps,
            "teacher_sha256": teacher and teacher.info.weights_sha256,
            "started_from_teacher": settings.start_from is not None,
            "slices": {part: len(samples) for part, samples in vars(split).items()},
            "final_loss": round(float(np.mean(fitted.losses[-100:])), 4),
            "woa": {
                "whales": WHALES,
                "iterations": ITERATIONS,
                "best_fitness_every_10": fitted.woa_curve[::10].round(5).tolist(),
            },
        },
    )


def write_curves(folder: Path, losses: list[float], curve: np.ndarray) -> None:
    canvas = Canvas((9, 3.2), layout="constrained")
    tuning, whales = canvas.subplots(1, 2)
    tuning.plot(uniform_filter1d(losses, 100))
    tuning.set(title="Fine-tuning", xlabel="Step", ylabel="Loss, mean of 100 steps")
    whales.plot(curve)
    whales.set(title="WOA convergence", xlabel="Iteration", ylabel="Best whale's loss")
    folder.mkdir(exist_ok=True)
    (folder / "training.png").write_bytes(png(canvas))


def gate_figures(refused: dict[str, tuple[int, int]]) -> list[Figure]:
    if not refused:
        return []
    hits, total = (sum(column) for column in zip(*refused.values(), strict=True))
    by_source = ", ".join(f"{source} {some}/{of}" for source, (some, of) in refused.items())
    figure = Figure(
        group=REFUSALS,
        measure="Images that are not axial chest CT: refused",
        value=hits / total,
        unit="share",
        interval=tuple(binomtest(hits, total).proportion_ci(method="wilson")),
        basis=f"{hits} of {total}, each by a gate fitted without its source ({by_source})",
    )
    return [figure]


def optimiser_figures(
    network: Network, problem: FusionProblem, tested: Sequence[LabelledCrop], seed: int
) -> list[Figure]:
    if len({crop.sample.is_covid for crop in tested}) < 2:
        return []
    test = Features.of(network, truly_labelled(tested))
    labels = test.is_covid.numpy()
    rivals = fit_rivals(problem, seed)
    with torch.no_grad():
        inputs = network.fusion.reduce(test.fused)
        logits = {"WOA": network.fusion(test.fused).numpy()}
    logits |= {name: rival(inputs) for name, rival in rivals.items()}
    basis = f"{len(labels)} test slices, all sources together, before calibration"
    figure = partial(Figure, group=OPTIMISERS, basis=basis)
    figures = []
    for name, scores in logits.items():
        accuracy = np.mean((scores > 0) == labels)
        figures.append(figure(measure=f"{name}: AUC", value=auc(labels, scores), unit="number"))
        figures.append(figure(measure=f"{name}: accuracy", value=accuracy, unit="share"))
    return figures


def grouped(figures: list[Figure]) -> tuple[Figure, ...]:
    order = [figure.group for figure in figures]
    return tuple(sorted(figures, key=lambda figure: order.index(figure.group)))
