"""Unpacks ZIP, tar and gzip. Entries get numbered names, so none can leave its folder."""

import gzip
import io
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from covfuse.scans.entry import Entry, Skipped, Unreadable, parsing
from covfuse.scans.formats.kinds import (
    HEAD_BYTES,
    RAW_SUFFIXES,
    check_not_hidden,
    identify,
    is_hidden_folder,
    match_kind,
    read_head,
)
from covfuse.scans.limits import MAX_FILES, TOO_MANY_FILES, Allowance, too_large
from covfuse.scans.scratch import CHUNK_BYTES, save_chunks

MAX_NAME_LENGTH = 1024
MAX_ZIP_INDEX_BYTES = MAX_FILES * 1024
ZIP_ENCRYPTED, ZIP_UTF8_NAME = 0x1, 0x800
ZIP_MADE_ON_UNIX = 3

Member = tuple[str, Callable[[], Any]]
"""An entry's name, and a function that opens it."""


def peek_inside_gzip(path: Path) -> bytes:
    with parsing("archive"), gzip.open(path) as file:
        return file.read(HEAD_BYTES)


def unpack(archive: Entry, folder: Path, allowance: Allowance) -> list[Entry | Skipped]:
    """The entries that look like scans or archives, written to `folder`, and the others."""
    found: list[Entry | Skipped] = []
    try:
        with parsing("archive"):
            for number, (name, open_member) in enumerate(_members(archive, allowance)):
                folders = name.removeprefix(archive.name).split("/")[:-1]
                entry = Entry(folder / str(number), name, any(map(is_hidden_folder, folders)))
                try:
                    _save(open_member, entry)
                    found.append(entry)
                except Unreadable as error:
                    found.append(error.skipped(entry.name))
    except Unreadable as error:  # what came before the damage is kept
        found.append(error.skipped(archive.name))
    return found or [Skipped(archive.name, "is an empty archive.", is_failure=True)]


def _save(open_member: Callable[[], Any], entry: Entry) -> None:
    check_not_hidden(entry)
    with parsing("file"), open_member() as source:
        head = source.read(HEAD_BYTES)
        if not entry.name.lower().endswith(RAW_SUFFIXES):
            identify(entry.name, head)
        save_chunks(entry.path, chain([head], iter(partial(source.read, CHUNK_BYTES), b"")))


def _members(archive: Entry, allowance: Allowance) -> Iterator[Member]:
    kind = match_kind(read_head(archive.path))
    if kind == "zip":
        return _zip_members(archive, allowance)
    if kind == "tar" or match_kind(peek_inside_gzip(archive.path)) == "tar":
        return _tar_members(archive, allowance)
    return _gzip_member(archive, allowance)


class _ZipReader(io.BufferedReader):
    """ZipFile reads and parses the whole index at once, however many entries it lists."""

    def read(self, size: int | None = -1) -> bytes:
        if size and size > MAX_ZIP_INDEX_BYTES:
            raise too_large(TOO_MANY_FILES)
        return super().read(size)


def _zip_members(archive: Entry, allowance: Allowance) -> Iterator[Member]:
    def open_member(info: zipfile.ZipInfo) -> Any:
        if info.flag_bits & ZIP_ENCRYPTED:
            raise Unreadable("is protected by a password. Unpack it and send the files.")
        try:
            return zipped.open(info)
        except NotImplementedError:
            raise Unreadable("is compressed in a rare way. Unpack it and send the files.") from None

    with _ZipReader(io.FileIO(archive.path)) as file, zipfile.ZipFile(file) as zipped:
        infos = [info for info in zipped.infolist() if not info.filename.endswith(("/", "\\"))]
        # ZipFile never yields more than an entry declares.
        allowance.spend(len(infos), sum(info.file_size for info in infos))
        for info in infos:
            yield _inside(archive, _zip_name(info)), partial(open_member, info)


def _zip_name(info: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 without saying so, which ZipFile takes for code page 437."""
    if info.create_system == ZIP_MADE_ON_UNIX and not info.flag_bits & ZIP_UTF8_NAME:
        return info.orig_filename.encode("cp437").decode(errors="replace")
    return info.filename


def _tar_members(archive: Entry, allowance: Allowance) -> Iterator[Member]:
    with tarfile.open(archive.path) as tar:
        for info in tar:
            allowance.spend(1, abs(info.size))
            if info.isfile():
                yield _inside(archive, info.name), partial(tar.extractfile, info)


def _gzip_member(archive: Entry, allowance: Allowance) -> Iterator[Member]:
    identify(archive.name.removesuffix(".gz"), peek_inside_gzip(archive.path))
    with gzip.open(archive.path) as file:  # it declares no size that can be trusted
        while chunk := file.read(CHUNK_BYTES):
            allowance.spend(size=len(chunk))
    yield archive.name, partial(gzip.open, archive.path)


def _inside(archive: Entry, member: str) -> str:
    parts = member[-MAX_NAME_LENGTH:].replace("\\", "/").split("/")
    return "/".join([archive.name, *(part for part in parts if part not in ("", ".", ".."))])
