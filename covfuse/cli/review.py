"""`covfuse review ...`. Each command imports what it needs, so that `--help` stays quick."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from covfuse.errors import InputError

if TYPE_CHECKING:
    from covfuse.review.storage.session import Session
    from covfuse.review.storage.store import Store


def add_review_commands(subparsers: argparse._SubParsersAction) -> None:
    review = subparsers.add_parser("review", help="reader studies: statistics and stored sessions")
    commands = review.add_subparsers(required=True, metavar="COMMAND")

    stats = commands.add_parser("stats", help="statistics of a table of reads")
    stats.add_argument(
        "reads",
        type=Path,
        help="CSV or XLSX with reader, case, phase (before or after), corads, "
        "and optionally score and truth",
    )
    stats.add_argument("--json", action="store_true", help="print one JSON object")
    stats.add_argument(
        "--positive-from",
        type=int,
        choices=range(2, 6),
        default=4,
        help="the lowest CO-RADS category that counts as positive (default: %(default)s)",
    )
    stats.set_defaults(run=_stats)

    listing = commands.add_parser("list", help="this machine's sessions, with their leads' links")
    listing.set_defaults(run=_list)

    export = commands.add_parser("export", help="save a session as one archive")
    export.add_argument("session", help="its ID, from `covfuse review list`")
    export.add_argument("archive", type=Path, help="a new file, such as study.covfuse")
    export.set_defaults(run=_export)

    restore = commands.add_parser("import", help="add an archive's session, with new links")
    restore.add_argument("archive", type=Path)
    restore.set_defaults(run=_import)

    delete = commands.add_parser("delete", help="erase a session with its images and reads")
    delete.add_argument("session", help="its ID, from `covfuse review list`")
    delete.add_argument("--yes", action="store_true", help="confirm that it can't be undone")
    delete.set_defaults(run=_delete)


def _stats(args: argparse.Namespace) -> int:
    from covfuse.review.exports.tables import results_text
    from covfuse.review.reads_table import read_study
    from covfuse.review.stats.analysis import analyse

    results = analyse(read_study(args.reads, positive_from=args.positive_from))
    print(json.dumps(results.to_json(), allow_nan=False) if args.json else results_text(results))
    return 0


def _list(args: argparse.Namespace) -> int:
    store = _store()
    if not store.ids():
        print(f"There are no sessions in {store.folder}.")
    for session_id in store.ids():
        try:
            _describe(store.session(session_id))
        except InputError as error:
            print(f"{session_id}  {error}")
    return 0


def _export(args: argparse.Namespace) -> int:
    from covfuse.files import atomic_write
    from covfuse.review.storage.archive import archive_chunks

    session = _store().session(args.session)
    if args.archive.exists():
        raise InputError(f"{args.archive} exists already. Choose another name.")
    try:
        with atomic_write(args.archive, durable=True) as draft, draft.open("wb") as file:
            file.writelines(archive_chunks(session))
    except OSError as error:
        raise InputError(f"{args.archive} can't be written: {error.strerror}.") from error
    return 0


def _import(args: argparse.Namespace) -> int:
    from covfuse.review.storage.archive import import_archive

    try:
        _describe(import_archive(_store(), args.archive))
    except OSError as error:
        raise InputError(f"{args.archive} was not imported: {error.strerror}.") from error
    return 0


def _delete(args: argparse.Namespace) -> int:
    store = _store()
    session = store.session(args.session)
    if not args.yes:
        raise InputError(f"This erases {session.id} with its images and reads. Add --yes to go on.")
    store.delete(session)
    return 0


def _store() -> Store:
    from covfuse.review.storage.store import Store, default_folder

    return Store(default_folder())


def _describe(session: Session) -> None:
    from covfuse.review.storage.session import settings_of

    with session.reading() as tables:
        settings = settings_of(tables)
    print(f"{session.id}  {settings.created[:10]}  {settings.name!r}")
    print(f"  The lead's link is the app's address and then #review/lead/{session.lead_key()}")
