"""A private folder for what an upload unpacks."""

import shutil
import tempfile
import weakref
from pathlib import Path


class Scratch:
    """Made on first use. Deleted on `close`, or once nothing refers to it."""

    def __init__(self) -> None:
        self._root: Path | None = None

    def new_folder(self) -> Path:
        if self._root is None:
            self._root = Path(tempfile.mkdtemp(prefix="covfuse-"))
            weakref.finalize(self, shutil.rmtree, self._root, ignore_errors=True)
        return Path(tempfile.mkdtemp(dir=self._root))

    def close(self) -> None:
        if self._root:
            shutil.rmtree(self._root, ignore_errors=True)
