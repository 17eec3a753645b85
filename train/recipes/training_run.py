"""One training run: read the data, follow a recipe, and say how the new bundle did."""

import argparse
import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

import covfuse
from covfuse.errors import InputError
from covfuse.model.bundle.files import read_info, write_info
from covfuse.model.bundle.locate import DEFAULT_BUNDLE
from covfuse.model.model import Model
from train.data.datasets import DataSet, read_external, read_labelled
from train.data.kaggle import fetch_soares
from train.data.sample import Sample
from train.data.split import Split
from train.data.split_file import write_split
from train.evaluation.comparison import Comparison, advice, compare_models
from train.evaluation.report.text import figures_text
from train.hardware import describe_hardware, processes
from train.publish.push import check_push, push_bundle
from train.recipes.evidence import settings as default_settings
from train.recipes.evidence.recipe import train_default
from train.recipes.paper import settings as paper_settings
from train.recipes.paper.recipe import train_paper
from train.recipes.study_slices import training_slices

logger = logging.getLogger(__name__)


def run(args: argparse.Namespace) -> int:
    if not args.data and not args.soares:
        raise InputError("Give class folders or a table to train on, or --soares.")
    recipe: Callable[..., Split]
    if args.recipe == "paper":
        recipe = partial(train_paper, settings=paper_settings.settings_from(args))
    else:
        recipe = partial(train_default, settings=default_settings.settings_from(args))
    if args.push:
        check_push(args.push, public=args.public)
    sets = _read(args)
    out = args.out or Path("runs", args.recipe)
    out.mkdir(parents=True, exist_ok=True)  # a bad folder should fail before the training
    processes().print(describe_hardware(), flush=True)
    # Loaded now, since `out` may be the very folder that it lies in.
    start = covfuse.load(args.start_from or DEFAULT_BUNDLE)
    split = recipe(_samples(sets, start, args.cache), out, args.cache)
    if not processes().is_main_process:
        return 0
    write_split(out, ((part, each) for part, samples in vars(split).items() for each in samples))
    comparison = _compared(start, out, split)
    print(figures_text(read_info(out).figures), "", advice(comparison, out), sep="\n")
    if args.push:
        print(push_bundle(out, args.push, public=args.public))
    return 0


def _read(args: argparse.Namespace) -> list[DataSet]:
    paths = [*args.data, fetch_soares()] if args.soares else args.data
    sets = [read_labelled(path, args.labels_of, args.scans) for path in paths]
    for data in sets:
        for note in data.notes:
            logger.warning("%s: %s", data.name, note)
    for path in args.external:  # A bad table should not wait for the end of the training.
        read_external(path)
    return sets


def _samples(sets: list[DataSet], start: Model, cache: Path) -> list[Sample]:
    studies = [study for data in sets for study in data.studies]
    slices = [sample for data in sets for sample in data.slices]
    derived = training_slices(start, studies, cache)
    if twice := {each.path.resolve() for each in slices} & {each.path for each in derived}:
        raise InputError(
            f"{min(twice)} is both a labelled slice and part of a labelled study, so its patient "
            "could be trained and tested on. Give only one of the two."
        )
    return slices + derived


def _compared(start: Model, out: Path, split: Split) -> Comparison | None:
    """Adds the comparison to a bundle that was built on another. Others have no starting model."""
    new = covfuse.load(out)
    if not new.info.training.get("teacher_sha256"):
        return None
    comparison = compare_models(start, new, split.test)
    figures = (*new.info.figures, *comparison.figures)
    write_info(out, new.info.model_copy(update={"figures": figures}))
    return comparison
