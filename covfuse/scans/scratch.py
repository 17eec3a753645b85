"""A private folder for what an upload unpacks, and writing to it."""

import errno
import io
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from covfuse.errors import InputError

CHUNK_BYTES = 2**20


class DiskError(InputError):
    """The fault is the machine's, so no file is blamed and none of the upload is read."""


class Scratch:
    """Made on first use, inside `parent`. Deleted on `close`, or once nothing refers to it."""

    def __init__(self, parent: Path | None = None) -> None:
        self._parent = parent
        self._root: Path | None = None

    def new_folder(self) -> Path:
        with _writing():
            if self._root is None:
                self._root = Path(tempfile.mkdtemp(prefix="covfuse-", dir=self._parent))
                weakref.finalize(self, shutil.rmtree, self._root, ignore_errors=True)
            return Path(tempfile.mkdtemp(dir=self._root))

    def close(self) -> None:
        if self._root:
            shutil.rmtree(self._root, ignore_errors=True)


def save_chunks(path: Path, chunks: Iterable[bytes]) -> None:
    """An error in getting a chunk is the source's. Only one in writing it is the disk's."""
    with _writing():
        file = path.open("wb")
    try:
        for chunk in chunks:
            with _writing():
                file.write(chunk)
    finally:
        with _writing():
            file.close()


def save_array(path: Path, values: np.ndarray) -> None:
    content = io.BytesIO()  # writing to a file itself, NumPy drops the error's number
    np.save(content, np.ascontiguousarray(values))
    save_chunks(path, [content.getvalue()])


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        state = "is full" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "can't be written to"
        raise DiskError(
            f"The disk for temporary files {state}, so the upload can't be unpacked. "
            "Make room on it, or set TMPDIR to a folder on another."
        ) from None
