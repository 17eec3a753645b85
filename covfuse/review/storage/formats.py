"""The formats of stored sessions, and the steps from each to the next."""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from covfuse.errors import InputError
from covfuse.review.storage.records import Event, Unblinding

FORMAT_VERSION = 2

_FORMAT_1_UNBLINDING = ("looked at the model and the truth", "exported the model's results")


def check_version(version: int, what: str) -> None:
    if version > FORMAT_VERSION:
        raise InputError(f"{what} was made by a newer covfuse (format {version}). Upgrade covfuse.")


def schema_steps(version: int) -> Iterator[str]:
    """The SQL that takes a database of this format to the current one. An empty one has format 0.

    They come one at a time, since `executescript` would end the caller's transaction.
    """
    for step in range(version + 1, FORMAT_VERSION + 1):
        script = Path(__file__).with_name("schema") / f"{step}.sql"
        statement = ""
        for line in script.read_text(encoding="utf-8").splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                yield statement
                statement = ""
    yield f"PRAGMA user_version = {FORMAT_VERSION}"


def implied_records(version: int, events: Iterable[Event]) -> list[Unblinding]:
    """What an older format held in another way. Format 1 kept unblinding in its audit trail."""
    if version > 1:
        return []
    cases = dict.fromkeys(event.case for event in events if event.action in _FORMAT_1_UNBLINDING)
    return [Unblinding(case=case) for case in cases]
