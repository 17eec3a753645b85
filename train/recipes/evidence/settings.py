"""The default recipe's settings, and the options that change them."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from covfuse.errors import InputError
from covfuse.model.bundle.schema import Architecture

ARCHITECTURE = Architecture(
    kind="evidence",
    input_shape=(176, 224),
    hidden_units=3,
    vgg_widths=(16, 16, 32, 32, 64, 80, 96, 128, 128, 128),
    reduced_features=4,
    detail_width=24,
    least_pooled_share=0.25,
)


@dataclass(frozen=True)
class Settings:
    steps: int = 2000
    batch_size: int = 8
    seed: int = 0
    not_chest: Path | None = None
    external: tuple[Path, ...] = ()
    start_from: str | None = None
    name: str = "covfuse"
    cross_validation_steps: int = 0
    held_out: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.steps < 1 or self.batch_size < 1 or self.seed < 0:
            raise InputError("--steps and --batch-size must be at least 1, and --seed at least 0.")
        if self.cross_validation_steps < 0:
            raise InputError("--cross-validate takes a number of steps, such as 400.")
        for path in self.external:
            if not path.exists():
                raise InputError(f"{path} does not exist. Check --external.")


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("with the default recipe")
    group.add_argument("--steps", type=int, default=Settings.steps, help="a backbone (%(default)s)")
    group.add_argument(
        "--batch-size", type=int, default=Settings.batch_size, help="a process (%(default)s)"
    )
    group.add_argument(
        "--not-chest",
        type=Path,
        metavar="DIR",
        help="images that are not chest CT: fit a new gate, and with lung masks a new lung finder",
    )
    group.add_argument(
        "--external",
        type=Path,
        nargs="+",
        default=[],
        metavar="DATA",
        help="other sites' data, which is only scored",
    )
    group.add_argument(
        "--start-from",
        metavar="BUNDLE",
        help="a bundle folder or Hub id: start from its backbones, not ImageNet, and learn from it",
    )
    group.add_argument(
        "--cross-validate",
        type=int,
        default=0,
        metavar="STEPS",
        help="also score the other four folds, each with its own backbones trained for STEPS",
    )
    group.add_argument(
        "--hold-out",
        nargs="+",
        default=[],
        metavar="PATIENT",
        help="put these patients in the test part",
    )
    group.add_argument("--name", default=Settings.name, help="the bundle's name (%(default)s)")


def settings_from(args: argparse.Namespace) -> Settings:
    return Settings(
        args.steps,
        args.batch_size,
        args.seed,
        args.not_chest,
        tuple(args.external),
        args.start_from,
        args.name,
        args.cross_validate,
        tuple(args.hold_out),
    )
