"""A consistent view of a folder whose SQLite databases are in use."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from covfuse.review.storage.database import copy_database

DATABASE_SUFFIX = ".sqlite"
JOURNAL_ENDINGS = ("-wal", "-shm", "-journal")

Stamp = str | None
"""Differs whenever the content does. None is unknown content."""


@dataclass(frozen=True)
class SnapshotFile:
    name: str
    """Relative to the folder, with forward slashes."""
    path: Path
    stamp: Stamp
    is_database: bool


def snapshot_folder(folder: Path, scratch: Path) -> list[SnapshotFile]:
    """Copies of the databases, made in `scratch`, and the other finished files where they lie."""
    files = []
    for index, (name, path) in enumerate(_finished_files(folder).items()):
        if path.suffix == DATABASE_SUFFIX:
            copy = scratch / str(index)
            copy_database(path, copy)
            # Not the time of change: two commits can share a clock tick.
            digest = hashlib.sha256(copy.read_bytes()).hexdigest()
            files.append(SnapshotFile(name, copy, digest, is_database=True))
    # Listed again, to have every file that the copies refer to.
    for name, path in _finished_files(folder).items():
        if path.suffix != DATABASE_SUFFIX:
            status = path.stat()
            stamp = f"{status.st_size} {status.st_mtime_ns}"
            files.append(SnapshotFile(name, path, stamp, is_database=False))
    return files


def drop_journals(database: Path) -> None:
    """Call before replacing a database: SQLite would replay its old journal onto the new file."""
    for ending in JOURNAL_ENDINGS:
        database.with_name(database.name + ending).unlink(missing_ok=True)


def _finished_files(folder: Path) -> dict[str, Path]:
    def is_finished(part: str) -> bool:
        return not part.startswith(".") and not part.endswith((".tmp", *JOURNAL_ENDINGS))

    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {name.as_posix(): folder / name for name in names if all(map(is_finished, name.parts))}
