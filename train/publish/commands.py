"""`python -m train push` and `python -m train deploy`."""

import argparse
from collections.abc import Callable
from pathlib import Path

from covfuse.model.bundle.locate import DEFAULT_BUNDLE, locate_bundle

HARDWARE = {"zerogpu": "zero-a10g", "cpu": "cpu-basic", "cpu-upgrade": "cpu-upgrade"}


def add_commands(subparsers: argparse._SubParsersAction) -> None:
    push = _add(subparsers, "push", "Upload a bundle and its model card to the Hub.", _push)
    push.add_argument(
        "--model", type=Path, default=DEFAULT_BUNDLE, help="a bundle folder (the built-in model)"
    )

    deploy = _add(subparsers, "deploy", "Create or update a Space that runs the app.", _deploy)
    deploy.add_argument(
        "--model",
        help="a bundle folder to upload with the app, or a Hub id to point to (the built-in model)",
    )
    deploy.add_argument("--revision", help="of a model on the Hub")
    deploy.add_argument(
        "--hardware", choices=HARDWARE, help="a new Space gets zerogpu; an old one keeps its own"
    )
    deploy.add_argument(
        "--no-reviews", action="store_true", help="no review sessions, and so no storage"
    )
    deploy.add_argument("--new-owner-key", action="store_true", help="replace a lost owner key")


def _add(
    subparsers: argparse._SubParsersAction,
    name: str,
    job: str,
    command: Callable[[argparse.Namespace], int],
) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(name, help=job, description=job)
    parser.add_argument("repo", metavar="USER/REPO")
    parser.add_argument("--public", action="store_true", help="let everyone see it")
    parser.add_argument("--dry-run", action="store_true", help="list what would go up")
    parser.set_defaults(run=command)
    return parser


def _push(args: argparse.Namespace) -> int:
    from train.publish.push import push_bundle, push_files
    from train.publish.repo import check_repo_id, listing

    check_repo_id(args.repo)
    folder = locate_bundle(args.model).folder
    if args.dry_run:
        files = push_files(folder, args.repo)
        print(f"Would push to the {_visibility(args)} repo {args.repo}:", listing(files), sep="\n")
    else:
        print(push_bundle(folder, args.repo, public=args.public))
    return 0


def _deploy(args: argparse.Namespace) -> int:
    from huggingface_hub import SpaceHardware

    from train.publish.deploy import Deployment, deploy
    from train.publish.repo import check_repo_id, listing
    from train.publish.space import space_files

    check_repo_id(args.repo)
    plan = Deployment(
        args.repo,
        # Not COVFUSE_MODEL: a model set there for local use must not go up unasked.
        locate_bundle(args.model or DEFAULT_BUNDLE, args.revision),
        public=args.public,
        hardware=SpaceHardware(HARDWARE[args.hardware]) if args.hardware else None,
        reviews=not args.no_reviews,
        new_owner_key=args.new_owner_key,
    )
    if not args.dry_run:
        print(deploy(plan, report=print))
        return 0
    files = space_files(plan.model)
    print(f"Would deploy to the {_visibility(args)} Space {args.repo}:", listing(files), sep="\n")
    if plan.model.revision:
        print(f"It would load {plan.model.origin} at {plan.model.revision}.")
    if plan.reviews:
        print(f"It would keep review sessions in the private bucket {plan.bucket_id}.")
    return 0


def _visibility(args: argparse.Namespace) -> str:
    return "public" if args.public else "private"
