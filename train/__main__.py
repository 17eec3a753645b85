"""`python -m train`: build a bundle, or evaluate, calibrate, push or deploy one."""

import argparse
import io
import sys

from covfuse.errors import InputError, ModelError
from train.evaluation import commands as evaluation
from train.publish import commands as publishing
from train.publish.repo import PublishError
from train.recipes.command import add_fit


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser("python -m train", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    add_fit(commands)
    evaluation.add_commands(commands)
    publishing.add_commands(commands)
    if arguments and arguments[0] not in (*commands.choices, "-h", "--help"):
        arguments = ["fit", *arguments]
    args = parser.parse_args(arguments)
    try:
        return args.run(args)
    except (InputError, ModelError, PublishError, OSError) as error:
        print(error, file=sys.stderr)
        return 1


if __name__ == "__main__":
    # Names come from users' tables, and a Windows pipe can't encode them all.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(main())
