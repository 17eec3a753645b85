"""The paper's settings, and the options that change them."""

import argparse
import math
from dataclasses import dataclass

from covfuse.errors import InputError

BASELINE_TITLES = {"googlenet": "GoogLeNet", "densenet201": "DenseNet-201"}
"""Trained for comparison only, beside the two networks that are fused."""
BATCH_SIZE = 10
MOMENTUM = 0.9
MIN_IMAGE_PX = 32
"""The networks halve an image five times."""


@dataclass(frozen=True)
class PaperSettings:
    image_px: int = 224
    epochs: int = 30
    rate: float = 0.1
    baselines: tuple[str, ...] = tuple(BASELINE_TITLES)
    seed: int = 0

    def __post_init__(self) -> None:
        if self.image_px < MIN_IMAGE_PX or self.epochs < 1 or not 0 < self.rate < math.inf:
            raise InputError(
                f"The paper's recipe needs images of {MIN_IMAGE_PX} px or more, "
                "at least one epoch and a rate above 0."
            )


def add_options(parser: argparse.ArgumentParser) -> None:
    paper = PaperSettings()
    group = parser.add_argument_group("with --recipe paper")
    group.add_argument("--image-px", type=int, default=paper.image_px, help="a side (%(default)s)")
    group.add_argument("--epochs", type=int, default=paper.epochs, help="a network (%(default)s)")
    group.add_argument("--rate", type=float, default=paper.rate, help="to start with (%(default)s)")
    group.add_argument(
        "--baselines",
        nargs="*",
        choices=paper.baselines,
        default=paper.baselines,
        help="the networks to train beside VGG-16 and ResNet-50 (both)",
    )


def settings_from(args: argparse.Namespace) -> PaperSettings:
    return PaperSettings(args.image_px, args.epochs, args.rate, tuple(args.baselines), args.seed)
