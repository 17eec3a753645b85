"""`python -m train DATA...`: from labelled slices to a finished bundle."""

import argparse
from pathlib import Path

from covfuse.errors import InputError
from train.recipes.evidence import settings as default_settings
from train.recipes.paper import settings as paper_settings


def add_fit(subparsers: argparse._SubParsersAction) -> None:
    job = "Train a model. The word `fit` may be left out. Run it again to resume."
    parser = subparsers.add_parser("fit", help=job, description=job)
    parser.add_argument("data", type=Path, nargs="*", help="class folders or manifests")
    parser.add_argument("--soares", action="store_true", help="fetch the Soares set from Kaggle")
    parser.add_argument("--recipe", choices=("default", "paper"), default="default")
    parser.add_argument("--out", type=Path, help="the bundle's folder (runs/RECIPE)")
    parser.add_argument(
        "--cache", type=Path, default=Path("runs/cache"), help="for the stages (%(default)s)"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--push", metavar="USER/REPO", help="upload the bundle to the Hub")
    parser.add_argument("--public", action="store_true", help="with --push: let everyone see it")
    default_settings.add_options(parser)
    paper_settings.add_options(parser)
    parser.set_defaults(run=_fit)


def _fit(args: argparse.Namespace) -> int:
    from covfuse.model.bundle.files import read_info
    from train.data.datasets import read_dataset
    from train.data.kaggle import fetch_soares
    from train.evaluation.report.text import figures_text
    from train.hardware import processes
    from train.publish.push import check_push, push_bundle
    from train.recipes.evidence.recipe import train_default
    from train.recipes.paper.recipe import train_paper

    if not args.data and not args.soares:
        raise InputError("Give class folders or a manifest to train on, or --soares.")
    if args.push:
        check_push(args.push, public=args.public)
    folders = [*args.data, fetch_soares()] if args.soares else args.data
    samples = [sample for folder in folders for sample in read_dataset(folder)]
    out = args.out or Path("runs", args.recipe)
    out.mkdir(parents=True, exist_ok=True)  # a bad folder should fail before the training
    if args.recipe == "paper":
        train_paper(samples, out, args.cache, paper_settings.settings_from(args))
    else:
        train_default(samples, out, args.cache, default_settings.settings_from(args))
    if processes().is_main_process:
        print(
            figures_text(read_info(out).figures), f"\nUse it with: covfuse --model {out}", sep="\n"
        )
        if args.push:
            print(push_bundle(out, args.push, public=args.public))
    return 0
