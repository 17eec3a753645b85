"""`python -m train evaluate` and `python -m train calibrate`."""

import argparse
from pathlib import Path

import covfuse


def add_commands(subparsers: argparse._SubParsersAction) -> None:
    scoring = _add(subparsers, "evaluate", "Score a model on labelled slices and write a report.")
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
        "--exports", action="store_true", help="also rescore 60 slices as six other exports"
    )
    scoring.add_argument("--json", action="store_true", help="print the report as JSON")
    scoring.set_defaults(run=_evaluate)

    fitting = _add(subparsers, "calibrate", "Refit probabilities and thresholds to your slices.")
    fitting.add_argument("--out", type=Path, required=True, help="a new folder for the bundle")
    fitting.add_argument(
        "--prevalence",
        type=float,
        default=0.5,
        help="the share of COVID that the probabilities assume (%(default)s)",
    )
    fitting.set_defaults(run=_calibrate)


def _add(subparsers: argparse._SubParsersAction, name: str, job: str) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(name, help=job, description=job)
    parser.add_argument("data", type=Path, help="a manifest, its folder, or class folders")
    parser.add_argument("--model", help="a bundle folder or Hub id (COVFUSE_MODEL, or built in)")
    parser.add_argument("--revision", help="of a model on the Hub")
    return parser


def _evaluate(args: argparse.Namespace) -> int:
    from train.data.datasets import read_dataset
    from train.evaluation.evaluate import evaluate
    from train.evaluation.report import figures_text, report_json, write_report

    samples = read_dataset(args.data)
    trained_on = [sample for path in args.trained_on for sample in read_dataset(path)]
    model = covfuse.load(args.model, revision=args.revision)
    out = args.out or Path("runs", "evaluation", samples[0].source)
    out.mkdir(parents=True, exist_ok=True)  # A bad folder should fail before the scoring.
    evaluation = evaluate(model, samples, trained_on, exports=args.exports)
    page = write_report(evaluation, out)
    if args.json:
        print(report_json(evaluation))
    else:
        print(figures_text(evaluation.figures), "", *evaluation.notes, f"Report: {page}", sep="\n")
    return 0 if all(each.is_readable for each in evaluation.cohort.outcomes) else 1


def _calibrate(args: argparse.Namespace) -> int:
    from train.data.datasets import read_dataset
    from train.evaluation.recalibrate import recalibrate
    from train.evaluation.report import figures_text

    samples = read_dataset(args.data)
    model = covfuse.load(args.model, revision=args.revision)
    info = recalibrate(model, samples, args.out, args.prevalence)
    print(figures_text(info.figures))
    print(f"\nnon-COVID below {info.thresholds.low:.2f}, COVID from {info.thresholds.high:.2f} up.")
    print(f"Use it with: covfuse --model {args.out}")
    return 0
