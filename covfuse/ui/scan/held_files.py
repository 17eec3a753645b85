"""Keeps a worklist's files for as long as a scan, a download or a review session needs them."""

import shutil
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from covfuse.scans.scratch import Scratch
from covfuse.scans.series import Series


class HeldFiles:
    """Nothing outside `root` is ever deleted: an example's files are the server's own."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._holds: Counter[Path] = Counter()
        self._folder_numbers = count()
        self._scratches: list[Scratch] = []
        self._is_closed = False

    def new_folder(self) -> tuple[Path, Scratch]:
        """For an upload as it was sent, and for what is unpacked from it."""
        folder = self._root / str(next(self._folder_numbers))
        (folder / "sent").mkdir(mode=0o700, parents=True)
        self._scratches.append(scratch := Scratch(folder))
        return folder / "sent", scratch

    def hold(self, scans: Iterable[Series]) -> None:
        with self._lock:
            self._holds.update(_paths(scans))

    def release(self, scans: Iterable[Series]) -> None:
        with self._lock:
            for path in _paths(scans):
                self._holds[path] -= 1
                if not self._holds[path]:
                    del self._holds[path]
                    self._delete(path)
            self._finish_closing()

    def sweep(self, sent: Path) -> None:
        """Delete what no scan needs of an upload: its archives, and all that was skipped."""
        for path in sorted(sent.parent.rglob("*"), reverse=True):
            with self._lock:
                if path not in self._holds:
                    self._delete(path)
        with self._lock:
            self._finish_closing()

    def close(self) -> None:
        """What is still held goes when it is released."""
        with self._lock:
            self._is_closed = True
            self._finish_closing()

    def _finish_closing(self) -> None:
        if self._is_closed and not self._holds:
            shutil.rmtree(self._root, ignore_errors=True)

    def _delete(self, path: Path) -> None:
        """With the folders that it leaves empty, whose names may be a patient's."""
        with suppress(OSError):
            for each in (path, *path.parents):
                if self._root not in each.parents:
                    break
                (each.rmdir if each.is_dir() else each.unlink)()


def _paths(scans: Iterable[Series]) -> Iterator[Path]:
    return (frame.path for series in scans for frame in series.frames)
