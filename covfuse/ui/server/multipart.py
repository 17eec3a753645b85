"""Streams a multipart upload to disk. Starlette's own parser holds every small file in memory."""

import re
import tempfile
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import anyio
from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from covfuse.errors import InputError
from covfuse.scans.limits import MAX_FILES, MAX_UPLOAD_BYTES

MAX_FIELD_BYTES = 1_000_000
MAX_FOLDER_DEPTH = 16
STALL_S = 60
SLOWEST_BYTES_PER_S = 1000
_LONGEST_NAME_BYTES = 200
_TOO_LARGE = f"The upload is over {MAX_UPLOAD_BYTES // 1024**3} GB. Upload one study at a time."


@dataclass(frozen=True)
class Received:
    files: list[Path] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)


async def receive_files(request: Request, folder: Path) -> Received:
    """Write a form's files under `folder`, at the relative paths that they were sent with."""
    kind, options = parse_options_header(request.headers.get("Content-Type"))
    if kind != b"multipart/form-data" or b"boundary" not in options:
        raise InputError("Send the files as multipart/form-data.")
    if int(request.headers.get("Content-Length", 0)) > MAX_UPLOAD_BYTES:
        raise InputError(_TOO_LARGE)
    form = _Form(folder)
    size = 0
    try:
        parser = form.parser(options[b"boundary"])
        async for chunk in _unless_stalled(request):
            size += len(chunk)
            if size > MAX_UPLOAD_BYTES:
                raise InputError(_TOO_LARGE)
            await run_in_threadpool(parser.write, chunk)
    except FormParserError as error:
        raise InputError("The upload was garbled on its way. Send it again.") from error
    finally:
        form.part.close()
    if not form.is_whole:
        raise InputError("The upload was cut off on its way. Send it again.")
    return form.received


async def _unless_stalled(request: Request) -> AsyncIterator[bytes]:
    """A sender who falls silent, or only trickles, must not hold a place for good."""
    chunks, deadline = request.stream(), time.monotonic() + STALL_S
    while True:
        try:
            with anyio.fail_after(min(STALL_S, deadline - time.monotonic())):
                chunk = await anext(chunks, None)
        except TimeoutError:
            raise InputError("The upload stalled on its way. Send it again.") from None
        if chunk is None:
            return
        deadline += len(chunk) / SLOWEST_BYTES_PER_S
        yield chunk


class _Form:
    def __init__(self, folder: Path) -> None:
        self.received = Received()
        self.part: BinaryIO = BytesIO()
        self.is_whole = False
        self._folder = folder
        self._headers = b""
        self._field_name: str | None = None
        self._field_bytes = 0
        self._parts = 0

    def parser(self, boundary: bytes) -> MultipartParser:
        return MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._add_header(data[start:end]),
                "on_header_value": lambda data, start, end: self._add_header(data[start:end]),
                "on_header_end": lambda: self._add_header(b"\n"),
                "on_headers_finished": self._begin_part,
                "on_part_data": lambda data, start, end: self._write(data[start:end]),
                "on_part_end": self._end_part,
                "on_end": lambda: setattr(self, "is_whole", True),
            },
        )

    def _add_header(self, text: bytes) -> None:
        self._headers += text

    def _begin_part(self) -> None:
        self._parts += 1
        if self._parts > MAX_FILES:
            raise InputError(f"The upload has over {MAX_FILES:,} files. Upload fewer at a time.")
        disposition = re.search(rb"(?im)^content-disposition(.*)$", self._headers)
        _, options = parse_options_header(disposition[1] if disposition else None)
        self._headers = b""
        if b"filename" in options:
            path = self._free_path(options[b"filename"].decode(errors="replace"))
            path.parent.mkdir(parents=True, exist_ok=True)
            self.part, self._field_name = path.open("xb"), None
            self.received.files.append(path)
        else:
            self.part = BytesIO()
            self._field_name = options.get(b"name", b"").decode(errors="replace")

    def _write(self, data: bytes) -> None:
        if self._field_name is not None:
            self._field_bytes += len(data)
            if self._field_bytes > MAX_FIELD_BYTES:
                raise InputError(f"The form holds over {MAX_FIELD_BYTES:,} bytes of text.")
        self.part.write(data)

    def _end_part(self) -> None:
        if self._field_name is not None:
            self.part.seek(0)
            self.received.fields[self._field_name] = self.part.read().decode(errors="replace")
        self.part.close()

    def _free_path(self, sent_name: str) -> Path:
        names = [_safe(name) for name in re.split(r"[/\\]", sent_name) if name.strip(". ")]
        relative = Path(*names[-MAX_FOLDER_DEPTH:] or ["unnamed"])
        path = self._folder / relative
        if path.exists() or any((self._folder / above).is_file() for above in relative.parents):
            # Two files of one name, as when two folders' contents are dropped together.
            return Path(tempfile.mkdtemp(prefix="same name ", dir=self._folder), relative)
        return path


def _safe(name: str) -> str:
    """A name that every file system takes. The end is kept, for the number and the extension."""
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", name)
    return name.encode()[-_LONGEST_NAME_BYTES:].decode(errors="ignore")
