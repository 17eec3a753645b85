"""`python -m train DATA...`: from labelled slices or studies to a finished bundle."""

import argparse
from pathlib import Path

from train.evaluation.commands import add_data_options
from train.recipes.evidence import settings as default_settings
from train.recipes.paper import settings as paper_settings


def add_fit(subparsers: argparse._SubParsersAction) -> None:
    job = "Train a model. The word `fit` may be left out. Run it again to resume."
    parser = subparsers.add_parser("fit", help=job, description=job)
    parser.add_argument("data", type=Path, nargs="*", help="class folders or tables")
    parser.add_argument("--soares", action="store_true", help="fetch the Soares set from Kaggle")
    parser.add_argument("--recipe", choices=("default", "paper"), default="default")
    parser.add_argument("--out", type=Path, help="the bundle's folder (runs/RECIPE)")
    parser.add_argument(
        "--cache", type=Path, default=Path("runs/cache"), help="for the stages (%(default)s)"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--push", metavar="USER/REPO", help="upload the bundle to the Hub")
    parser.add_argument("--public", action="store_true", help="with --push: let everyone see it")
    add_data_options(parser)
    default_settings.add_options(parser)
    paper_settings.add_options(parser)
    parser.set_defaults(run=_fit)


def _fit(args: argparse.Namespace) -> int:
    from train.recipes.training_run import (
        run,  # It imports torch, which --help should not wait for.
    )

    return run(args)
