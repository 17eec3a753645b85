"""The `covfuse` command. Each part imports what it needs, so that `--help` stays quick."""

import argparse
import errno
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from covfuse.cli.review import add_review_commands
from covfuse.cli.startup import collection_paused
from covfuse.errors import InputError, ModelError

CANNOT_RUN, INTERRUPTED, PIPE_CLOSED = 2, 130, 141

REPORTS = {
    "overlays": "a PNG of the slice, or of each key slice, beside both Grad-CAMs",
    "pdf": "a PDF report",
    "csv": "a CSV with a row for each slice",
    "dicom": "overlays and findings as DICOM for PACS, with the patient's name and ID",
}


def main(arguments: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # file names can hold anything
    try:
        return args.run(args)
    except (InputError, ModelError) as error:
        print(f"covfuse: {error}", file=sys.stderr)
        return CANNOT_RUN
    except KeyboardInterrupt:
        return INTERRUPTED
    except RuntimeError as error:  # from releasing a lock that the interrupt kept it from taking
        if not isinstance(error.__context__, KeyboardInterrupt):
            raise
        return INTERRUPTED
    except BrokenPipeError:  # as after `| head`
        _drop_output()
        return PIPE_CLOSED
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        print("covfuse: The disk is full, so the output is incomplete.", file=sys.stderr)
        _drop_output()
        return CANNOT_RUN


def _drop_output() -> None:
    """Or Python would complain again when it flushes."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="covfuse",
        description="COVID / non-COVID on chest CT, with a Grad-CAM for each backbone. "
        "Without a command, starts the app.",
        epilog="For research and teaching. This is not a medical device.",
    )
    _add_model_options(parser, default=None)
    app = parser.add_argument_group("the app")
    app.add_argument("--examples", type=Path, metavar="DIR", help="offer these scans as examples")
    app.add_argument(
        "--engine",
        choices=("openvino", "torch", "cuda"),
        help="what runs the model (default: cuda if a GPU works, else openvino)",
    )
    app.add_argument("--host", help="address to listen on (default: 127.0.0.1)")
    app.add_argument("--port", type=_port, help="(default: the first free one from 7860)")
    app.add_argument("--root-path", metavar="/PATH", help="the sub-path behind a reverse proxy")
    app.add_argument(
        "--users", type=Path, metavar="FILE", help="require sign-in; each line is name:password"
    )
    parser.set_defaults(run=_serve)

    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    predict = commands.add_parser(
        "predict",
        help="score slices, studies or a whole archive of them",
        description="Prints a result for each slice or series. Skipped files go to standard error.",
        epilog="Exit status: 0 if all was read, 1 if anything failed, 2 if nothing could be run.",
    )
    predict.add_argument(
        "paths", nargs="+", metavar="PATH", help="a picture, DICOM file, volume, ZIP or folder"
    )
    predict.add_argument("--json", action="store_true", help="print a JSON line for each result")
    predict.add_argument(
        "--table",
        type=Path,
        metavar="FILE",
        help="save a new CSV with a row and a path for each scan",
    )
    predict.add_argument(
        "--pictures",
        choices=("auto", "series", "separate"),
        default="auto",
        help="whether a folder's pictures are one scan (default: if numbered and alike)",
    )
    _add_model_options(predict, default=argparse.SUPPRESS)  # or it would undo those before it
    reports = predict.add_argument_group("to save for each result, in DIR")
    for name, description in REPORTS.items():
        reports.add_argument(f"--{name}", type=Path, metavar="DIR", help=description)
    reports.add_argument(
        "--names", action="store_true", help="put paths, which may name patients, in the reports"
    )
    predict.set_defaults(run=_predict)

    add_review_commands(commands)
    return parser


def _add_model_options(parser: argparse.ArgumentParser, default: str | None) -> None:
    parser.add_argument(
        "--model",
        default=default,
        help="a bundle's folder or Hugging Face Hub id (default: $COVFUSE_MODEL, else built-in)",
    )
    parser.add_argument("--revision", default=default, help="the Hub branch, tag or commit")


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 65536:
        raise argparse.ArgumentTypeError("a port is a number from 1 to 65535")
    return int(text)


def _serve(args: argparse.Namespace) -> int:
    from covfuse.scans.workers import warm_up

    warm_up()
    with collection_paused():
        from covfuse.ui.server.launch import launch

    launch(
        args.model,
        revision=args.revision,
        engine=args.engine,
        examples=args.examples,
        host=args.host,
        port=args.port,
        root_path=args.root_path,
        users=args.users,
    )
    return 0


def _predict(args: argparse.Namespace) -> int:
    from covfuse.cli.predict import Batch, Options

    folders = {name: folder for name in REPORTS if (folder := getattr(args, name))}
    options = Options(
        args.model, args.revision, args.pictures, args.json, args.table, folders, args.names
    )
    return Batch(options).run(args.paths)
