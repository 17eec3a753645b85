"""Keeps a session's records in one SQLite file."""

import errno
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path, PurePath
from typing import TypeVar
from urllib.parse import quote

from covfuse.errors import InputError
from covfuse.review.storage.formats import (
    FORMAT_VERSION,
    check_version,
    implied_records,
    schema_steps,
)
from covfuse.review.storage.records import Event, Record

BUSY_SECONDS = 60
_SETTINGS = (
    "synchronous = EXTRA",
    "fullfsync = ON",  # On macOS, a plain fsync stops at the drive's cache.
    "foreign_keys = ON",
    "secure_delete = ON",
)
_DAMAGED = "This session's database is damaged. Import its archive."

R = TypeVar("R", bound=Record)


class Tables:
    """The records, within one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def all(self, kind: type[R], **where: object) -> list[R]:
        """In the order of their number, or else of their writing."""
        columns = list(kind.model_fields)
        query = f"SELECT {_quoted(columns)} FROM {kind.table} {_where(where)} ORDER BY rowid"
        records = []
        for row in self._connection.execute(query, tuple(where.values())):
            fields = dict(zip(columns, row, strict=True))
            fields.update({column: json.loads(fields[column]) for column in kind.json_columns})
            records.append(kind.model_validate(fields))
        return records

    def last(self, kind: type[R], **where: object) -> R | None:
        records = self.all(kind, **where)
        return records[-1] if records else None

    def add(self, *records: Record) -> None:
        for record in records:
            row = _row(record)
            slots = ", ".join("?" * len(row))
            query = f"INSERT INTO {record.table} ({_quoted(row)}) VALUES ({slots})"
            self._connection.execute(query, tuple(row.values()))

    def change(self, record: Record, **changes: object) -> None:
        """Set some fields of a record, which its first field identifies."""
        key = next(iter(type(record).model_fields))
        row = _row(record.model_copy(update=changes))
        columns = ", ".join(f'"{column}" = ?' for column in changes)
        query = f'UPDATE {record.table} SET {columns} WHERE "{key}" = ?'
        self._connection.execute(query, (*map(row.get, changes), getattr(record, key)))

    def remove(self, kind: type[Record], **where: object) -> None:
        query = f"DELETE FROM {kind.table} {_where(where)}"
        self._connection.execute(query, tuple(where.values()))


def create_database(path: Path, records: Iterable[Record]) -> None:
    with _explained(), closing(_connect(path, "rwc")) as connection:
        connection.execute("BEGIN IMMEDIATE")
        _upgrade(connection, 0)
        Tables(connection).add(*records)
        connection.execute("COMMIT")


@contextmanager
def transaction(path: Path, *, write: bool = False) -> Iterator[Tables]:
    """One consistent view. What it writes is on the disk when the block ends, or not at all.

    A file in an older format is upgraded by its first write. Until then a copy in memory is read,
    so that it opens on a full or read-only disk too.
    """
    with _explained(), ExitStack() as connections:
        connection = connections.enter_context(closing(_connect(path, "rw")))
        connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        check_version(version, "This session")
        if version < 1:
            raise InputError(_DAMAGED)
        if version < FORMAT_VERSION:
            if not write:
                copy = sqlite3.connect(":memory:", isolation_level=None)
                connection.backup(connections.enter_context(closing(copy)))
                connection = copy
                connection.execute("BEGIN")
            _upgrade(connection, version)
        yield Tables(connection)
        connection.execute("COMMIT")


def copy_database(source: Path, target: Path) -> None:
    """A consistent copy of a database that is in use."""
    try:
        with closing(_connect(source, "rw")) as live, closing(sqlite3.connect(target)) as copy:
            live.backup(copy)
    except sqlite3.Error as error:
        raise OSError(f"Can't copy the database: {error}.") from error


def database_uri(path: PurePath, mode: str) -> str:
    """Not `as_uri`, which makes a network share's server the URI's host: SQLite refuses one."""
    name = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{'' if name.startswith('/') else '/'}{name}?mode={mode}"


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    # A rollback journal, not WAL: the file can still be read when the disk is full.
    uri = database_uri(path.absolute(), mode)
    connection = sqlite3.connect(uri, BUSY_SECONDS, isolation_level=None, uri=True)
    try:
        for setting in _SETTINGS:
            connection.execute(f"PRAGMA {setting}")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _upgrade(connection: sqlite3.Connection, version: int) -> None:
    for statement in schema_steps(version):
        connection.execute(statement)
    tables = Tables(connection)
    tables.add(*implied_records(version, tables.all(Event)))


@contextmanager
def _explained() -> Iterator[None]:
    """SQLite's trouble with the disk becomes an OSError, like any other file's."""
    try:
        yield
    except sqlite3.OperationalError as error:
        raise OSError(errno.EIO, str(error)) from error
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise
        raise InputError(_DAMAGED) from error


def _row(record: Record) -> dict[str, object]:
    row = record.model_dump(mode="json")
    return row | {column: json.dumps(row[column]) for column in record.json_columns}


def _quoted(columns: Iterable[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


def _where(columns: Iterable[str]) -> str:
    return " AND ".join(["WHERE TRUE", *(f'"{column}" = ?' for column in columns)])
