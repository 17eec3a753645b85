"""Keeps a session's records in one SQLite file."""

import errno
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from covfuse.errors import InputError
from covfuse.review.storage.records import Record

SCHEMA_VERSION = 1
BUSY_SECONDS = 60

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
    schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
    with _explained(), closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"BEGIN; {schema} PRAGMA user_version = {SCHEMA_VERSION}; COMMIT;")
    with transaction(path, write=True) as tables:
        tables.add(*records)


@contextmanager
def transaction(path: Path, *, write: bool = False) -> Iterator[Tables]:
    """One consistent view. What it writes is on the disk when the block ends, or not at all."""
    # A rollback journal, not WAL: the file can still be read when the disk is full.
    uri = f"{path.as_uri()}?mode=rw"
    with (
        _explained(),
        closing(sqlite3.connect(uri, BUSY_SECONDS, isolation_level=None, uri=True)) as connection,
    ):
        connection.execute("PRAGMA synchronous = EXTRA")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        check_version(connection.execute("PRAGMA user_version").fetchone()[0], "This session")
        yield Tables(connection)
        connection.execute("COMMIT")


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
        raise InputError("This session's database is damaged. Import its archive.") from error


def check_version(version: int, what: str) -> None:
    if version > SCHEMA_VERSION:
        raise InputError(f"{what} was made by a newer covfuse (format {version}). Upgrade covfuse.")


def _row(record: Record) -> dict[str, object]:
    row = record.model_dump(mode="json")
    return row | {column: json.dumps(row[column]) for column in record.json_columns}


def _quoted(columns: Iterable[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


def _where(columns: Iterable[str]) -> str:
    return " AND ".join(["WHERE TRUE", *(f'"{column}" = ?' for column in columns)])
