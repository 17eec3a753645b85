"""From labelled slices to a bundle of kind "paper", with the paper's metrics and plots."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.error import URLError

import torch

from covfuse.model.bundle.files import load_bundle, save_bundle
from covfuse.model.bundle.locate import DEFAULT_BUNDLE
from covfuse.model.bundle.schema import Architecture, BundleInfo
from covfuse.model.network.network import Network
from covfuse.model.prediction import BACKBONE_TITLES
from train.credits import training_credits
from train.data.sample import Sample
from train.data.split import Split
from train.evaluation.calibration import fit_calibration, fit_thresholds
from train.evaluation.metrics import Confusion
from train.evaluation.plots import write_plots
from train.hardware import processes
from train.recipes.paper.finetune import fine_tuned
from train.recipes.paper.head import HIDDEN_UNITS, REDUCED_FEATURES, fit_head
from train.recipes.paper.protocol import Images, random_split
from train.recipes.paper.results import Results
from train.recipes.paper.settings import BASELINE_TITLES, PaperSettings
from train.recipes.stages import Stage, code_of, fingerprint

TITLES = BACKBONE_TITLES | BASELINE_TITLES
BORROWED = "through the borrowed lung finder and gate"
KNOWN_FAILURES = (
    "Its figures come from a random split that puts most patients on both sides, so they say "
    "little about new patients or other hospitals.",
    "It learned from slice labels alone, so its maps often point away from the lesions.",
)

Runs = dict[str, dict[str, Any]]
"""What `fine_tuned` gives, by network."""


def train_paper(
    samples: Sequence[Sample], out: Path, cache: Path, settings: PaperSettings
) -> Split:
    """Every process calls this. The main one writes the bundle."""
    split = random_split(samples, settings.seed)
    named = {"train": split.train, "validation": split.validation, "test": split.test}
    parts = {part: Images.read(members, settings.image_px) for part, members in named.items()}
    data_key = fingerprint(samples)
    runs: Runs = {}
    for name in (*BACKBONE_TITLES, *settings.baselines):
        try:
            runs[name] = fine_tuned(name, parts, settings, cache, data_key)
        except URLError as error:  # Only GoogLeNet's download raises it.
            print(f"{TITLES[name]} is not run: its weights can't be downloaded ({error.reason}).")

    made_from = (
        code_of(__name__),
        data_key,
        settings.image_px,
        settings.epochs,
        settings.rate,
        settings.seed,
    )
    head = Stage.of(cache, "paper-head", *made_from, REDUCED_FEATURES, HIDDEN_UNITS).run(
        lambda: fit_head(_fused(runs, "train"), torch.tensor(parts["train"].labels), settings.seed)
    )
    if processes().is_main_process:
        sources = sorted({sample.source for sample in samples})
        _write_bundle(out, runs, head, parts, sources, settings)
    return split


def _fused(runs: Runs, part: str) -> torch.Tensor:
    return torch.cat([runs[name]["features"][part] for name in BACKBONE_TITLES], 1)


def _write_bundle(
    out: Path,
    runs: Runs,
    head: dict[str, Any],
    parts: dict[str, Images],
    sources: list[str],
    settings: PaperSettings,
) -> None:
    # The paper has neither a lung finder nor a gate, and the app needs both.
    built_in, built_in_info = load_bundle(DEFAULT_BUNDLE)
    architecture = Architecture(
        kind="paper",
        input_shape=(settings.image_px, settings.image_px),
        hidden_units=HIDDEN_UNITS,
        lung_finder=built_in_info.architecture.lung_finder,
        reduced_features=REDUCED_FEATURES,
    )
    network = Network(architecture).requires_grad_(False)
    network.lung_finder, network.gate = built_in.lung_finder, built_in.gate
    network.fusion.load_state_dict(head["weights"])
    for name, backbone in network.backbones.items():
        backbone.load_state_dict(runs[name]["weights"])

    held_logits = network.fusion(_fused(runs, "validation")).numpy()
    held_labels = parts["validation"].labels
    calibration = fit_calibration(held_logits, held_labels)
    logits = {TITLES[name]: run["logits"]["test"] for name, run in runs.items()}
    logits["Fused"] = network.fusion(_fused(runs, "test"))
    results = Results(
        {title: Confusion.of(parts["test"].labels, each >= 0) for title, each in logits.items()},
        {TITLES[name]: run["curves"] for name, run in runs.items()},
        head["curve"],
    )
    info = BundleInfo(
        name="covfuse-paper",
        architecture=architecture,
        preprocessing=built_in_info.preprocessing,
        calibration=calibration,
        thresholds=fit_thresholds(calibration.p_covid(held_logits), held_labels),
        data=training_credits(dict.fromkeys(sources, "training and test"), built_in_info, BORROWED),
        figures=tuple(results.figures()),
        known_failures=KNOWN_FAILURES,
        training={
            "recipe": "paper",
            "settings": asdict(settings),
            "slices": {part: len(images.labels) for part, images in parts.items()},
            "networks": {
                name: {key: run[key] for key in ("rate", "diverged", "curves")}
                for name, run in runs.items()
            },
            "not_run": [name for name in BASELINE_TITLES if name not in runs],
            "confusion": {title: asdict(each) for title, each in results.confusions.items()},
            "woa_curve": head["curve"],
        },
    )
    save_bundle(out, network, info)
    write_plots(out / "plots", results.plots())
