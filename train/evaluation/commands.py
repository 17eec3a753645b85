"""`python -m train evaluate` and `python -m train calibrate`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import covfuse
from covfuse.errors import InputError

if TYPE_CHECKING:
    from covfuse.model.model import Model


def add_commands(subparsers: argparse._SubParsersAction) -> None:
    scoring = _add(subparsers, "evaluate", "Score a model on labelled scans and write a report.")
    scoring.add_argument("--out", type=Path, help="the report's folder (runs/evaluation/NAME)")
    scoring.add_argument(
        "--trained-on",
        type=Path,
        nargs="+",
        default=[],
        metavar="DATA",
        help="the model's training data, to check for leaks",
    )
    scoring.add_argument(
        "--exports", action="store_true", help="also rescore 100 slices as six other exports"
    )
    scoring.add_argument("--json", action="store_true", help="print the report as JSON")
    scoring.set_defaults(run=_evaluate)

    fitting = _add(subparsers, "calibrate", "Refit probabilities and thresholds to your scans.")
    fitting.add_argument("--out", type=Path, required=True, help="a new folder for the bundle")
    fitting.add_argument(
        "--prevalence",
        type=float,
        default=0.5,
        help="the share of COVID that the probabilities assume (%(default)s)",
    )
    fitting.add_argument(
        "--sensitivity",
        type=float,
        help="lower the COVID threshold until this share of COVID is called COVID, such as 0.95",
    )
    fitting.set_defaults(run=_calibrate)


def _add(subparsers: argparse._SubParsersAction, name: str, job: str) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(name, help=job, description=job)
    parser.add_argument("data", type=Path, help="a table, a manifest's folder, or class folders")
    parser.add_argument("--model", help="a bundle folder or Hub id (COVFUSE_MODEL, or built in)")
    parser.add_argument("--revision", help="of a model on the Hub")
    add_data_options(parser)
    return parser


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--labels-of",
        choices=("slices", "studies"),
        help="what each label is true of (told from the files)",
    )
    parser.add_argument(
        "--scans", type=Path, metavar="DIR", help="where a table's studies are (beside the table)"
    )


def _evaluate(args: argparse.Namespace) -> int:
    from train.data.datasets import read_labelled
    from train.evaluation.evaluate import evaluate_slices, evaluate_studies
    from train.evaluation.report.files import report_json, write_report
    from train.evaluation.report.text import figures_text
    from train.evaluation.study_outcomes import SAVED_RESULTS
    from train.hardware import processes

    data = read_labelled(args.data, args.labels_of, args.scans)
    if args.exports and data.studies:
        raise InputError(f"--exports rescores labelled slices, and {data.name} labels studies.")
    trained_on = [read_labelled(path) for path in args.trained_on]
    model, is_main = _load(args), processes().is_main_process
    out = args.out or Path("runs", "evaluation", data.name)
    out.mkdir(parents=True, exist_ok=True)  # A bad folder should fail before the scoring.
    if data.studies:
        evaluation = evaluate_studies(model, data, trained_on, out / SAVED_RESULTS)
    elif is_main:
        evaluation = evaluate_slices(model, data, trained_on, exports=args.exports)
    if not is_main:
        return 0
    page = write_report(evaluation, out)
    if args.json:
        print(report_json(evaluation))
    else:
        print(figures_text(evaluation.figures), "", *evaluation.notes, f"Report: {page}", sep="\n")
    return 0 if all(each.is_readable for each in evaluation.cohort.outcomes) else 1


def _calibrate(args: argparse.Namespace) -> int:
    from train.data.datasets import read_labelled
    from train.evaluation.comparison import advice
    from train.evaluation.recalibrate import Aims, recalibrate
    from train.evaluation.report.text import figures_text

    aims = Aims(args.prevalence, args.sensitivity)
    data = read_labelled(args.data, args.labels_of, args.scans)
    if result := recalibrate(_load(args), data, args.out, aims):
        info, comparison = result
        unit = "series" if data.studies else "slice"
        band = info.thresholds.for_series if data.studies else info.thresholds
        print(figures_text(info.figures))
        print(f"\nA {unit} is non-COVID below {band.low:g}, and COVID from {band.high:g} up.")
        print(advice(comparison, args.out))
    return 0


def _load(args: argparse.Namespace) -> "Model":
    from train.hardware import processes

    processes()  # Gives each process its own GPU, before the model takes one.
    return covfuse.load(args.model, revision=args.revision)
