"""A whole session as one ZIP file: session.json and the case files."""

import io
import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from pydantic import ConfigDict

from covfuse.errors import InputError
from covfuse.files import atomic_write
from covfuse.review.storage.case_file import CaseFile
from covfuse.review.storage.contents import Contents
from covfuse.review.storage.formats import check_version
from covfuse.review.storage.records import LEAD, MAX_CASES, MAX_READERS, Case, Event
from covfuse.review.storage.session import CASES, Session
from covfuse.review.storage.store import Store
from covfuse.review.validation import Invalid, Value
from covfuse.scans.limits import MAX_SIDE_PX, MAX_SLICES

SUFFIX = ".covfuse"
"""Not .zip, which some browsers unpack as they save it."""
RECORDS = "session.json"
MAX_RECORDS_BYTES = 200_000_000
CHUNK_BYTES = 2**20


class _Version(Value):
    model_config = ConfigDict(extra="ignore")
    format_version: int


class _Outbox(io.RawIOBase):
    """Lets a ZIP file be sent as it is written, with no copy on a disk that may be full."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, chunk: bytes) -> int:  # type: ignore[override]
        self._chunks.append(bytes(chunk))
        return len(chunk)

    def take(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


def archive_chunks(session: Session) -> Iterator[bytes]:
    contents = Contents.of(session)
    outbox = _Outbox()
    with zipfile.ZipFile(outbox, "w") as archive:
        archive.writestr(RECORDS, contents.model_dump_json(), zipfile.ZIP_DEFLATED)
        for case in contents.cases:
            with (
                (session.cases_folder / case.file).open("rb") as file,
                archive.open(f"{CASES}/{case.file}", "w", force_zip64=True) as member,
            ):
                while chunk := file.read(CHUNK_BYTES):
                    member.write(chunk)
                    yield outbox.take()
    yield outbox.take()


def import_archive(store: Store, path: Path) -> Session:
    """The archive's session, under new links. Nothing is kept unless all of it is sound."""
    try:
        with zipfile.ZipFile(path) as archive, store.scratch() as scratch:
            contents = _contents(archive, path)
            folder = scratch / CASES
            folder.mkdir()
            for case in contents.cases:
                _unpack(archive, case, folder)
            imported = Event(who=LEAD, action="imported the session")
            return store.add(folder, [*contents.records(), imported])
    except Invalid as error:
        raise _damaged(path.name, f"{error.location} is not valid") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        RuntimeError,  # An encrypted member, or an unknown compression.
        UnicodeDecodeError,
        sqlite3.IntegrityError,
    ) as error:
        raise _damaged(path.name, str(error)) from error


def _contents(archive: zipfile.ZipFile, path: Path) -> Contents:
    if RECORDS not in archive.NameToInfo:
        raise InputError(f"{path.name} is not a session archive. Choose a {SUFFIX} file.")
    if any(member.header_offset < 0 for member in archive.filelist):
        raise _damaged(path.name, "its index is wrong")
    records_bytes = archive.getinfo(RECORDS).file_size
    images_bytes = sum(member.file_size for member in archive.filelist) - records_bytes
    # Case files are compressed already, so a real archive hardly grows as it unpacks.
    if records_bytes > MAX_RECORDS_BYTES or images_bytes > 10 * path.stat().st_size:
        raise _damaged(path.name, "it unpacks to far more than a session would")
    with archive.open(RECORDS) as member:
        text = member.read(MAX_RECORDS_BYTES)
    check_version(_Version.parse(text).format_version, path.name)
    contents = Contents.parse(text)
    if not (0 < len(contents.cases) <= MAX_CASES and 0 < len(contents.readers) <= MAX_READERS):
        raise _damaged(path.name, "it has no cases or readers, or too many")
    return contents


def _unpack(archive: zipfile.ZipFile, case: Case, folder: Path) -> None:
    if max(case.rows, case.columns) > MAX_SIDE_PX or case.slices > MAX_SLICES:
        raise zipfile.BadZipFile(f"{case.name} is larger than any scan that is read")
    with (
        archive.open(f"{CASES}/{case.file}") as member,
        atomic_write(folder / case.file, durable=True) as draft,
        draft.open("wb") as file,
    ):
        shutil.copyfileobj(member, file, CHUNK_BYTES)
    with closing(CaseFile(folder / case.file)) as case_file:
        if not case_file.holds(case):
            raise zipfile.BadZipFile(f"the images of {case.name} are not as described")


def _damaged(name: str, cause: str) -> InputError:
    return InputError(
        f"{name} is not a whole session archive ({cause.rstrip('.')}). Export the session again."
    )
