"""Keeps a Space's review sessions in a private bucket, since its disk is wiped at restart.

A bucket rather than a repo: it has no hourly cap on commits, and no history that would keep a
deleted session's images.
"""

import os
import threading
import time
import uuid
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import BucketFile, get_session
from huggingface_hub.utils import disable_progress_bars

from covfuse.hosting import on_space
from covfuse.hosting.snapshot import Stamp, drop_journals, snapshot_folder
from covfuse.model.bundle.hub_client import hub_api, hub_errors, with_retries

BUCKET_VARIABLE = "COVFUSE_REVIEW_BUCKET"
FILES = "reviews/"
WRITERS = "writers/"
UPLOAD_INTERVAL_S = 2.0
"""At four API calls an upload, this stays under a free account's 1,000 in five minutes."""
SILENCE_TIMEOUT_S = 60

NO_SESSIONS = "This Space offers no review sessions."
NOT_SAVED = "This was not saved to the Space's lasting storage."


class StorageError(OSError):
    """The lasting storage is missing or did not take a change."""


class Mirror:
    """A folder, and its copy in a bucket that one server at a time may write to.

    While a Space is updated, the old server still answers as the new one starts. So the new one
    removes the old one's mark from the bucket before it downloads, and an upload counts only if
    the server's mark is still there after it.
    """

    def __init__(self, bucket_id: str, folder: Path) -> None:
        self._bucket_id = bucket_id
        self._folder = folder
        self._api = hub_api()
        self._mark = WRITERS + uuid.uuid4().hex
        self._stored: dict[str, Stamp] = {}
        self._uploader = ThreadPoolExecutor(1, "mirror")
        self._lock = threading.Lock()
        self._next_upload: Future[None] | None = None
        self._not_before = 0.0

    def restore(self) -> None:
        """Become the bucket's only writer, and fill the folder from it."""
        if not self._api.bucket_info(self._bucket_id).private:
            raise StorageError(f"{NO_SESSIONS} Its storage is public, and must be private.")
        self._change(add=[(b"covfuse", self._mark)])
        self._change(delete=[m.path for m in self._list(WRITERS) if m.path != self._mark])
        files = {file.path.removeprefix(FILES): file for file in self._list(FILES)}
        for name in files:
            drop_journals(self._folder / name)
        self._api.download_bucket_files(
            self._bucket_id, [(file, self._folder / name) for name, file in files.items()]
        )
        with TemporaryDirectory() as scratch:
            restored = snapshot_folder(self._folder, Path(scratch))
        self._stored = {file.name: file.stamp for file in restored if file.name in files}

    def sync(self) -> None:
        """Return once the bucket holds all that is in the folder now. Callers share uploads."""
        with self._lock:
            if self._next_upload is None:
                self._next_upload = self._uploader.submit(self._upload_in_turn)
            upload = self._next_upload
        upload.result()

    def _upload_in_turn(self) -> None:
        time.sleep(max(0.0, self._not_before - time.monotonic()))
        with self._lock:
            self._next_upload = None
        self._not_before = time.monotonic() + UPLOAD_INTERVAL_S
        with hub_errors(NOT_SAVED, StorageError), TemporaryDirectory() as scratch:
            self._upload(Path(scratch))

    def _upload(self, scratch: Path) -> None:
        # By default the client waits for ever, and every reader would wait behind it.
        get_session().timeout = SILENCE_TIMEOUT_S
        files = snapshot_folder(self._folder, scratch)
        changed = [file for file in files if file.stamp != self._stored.get(file.name)]
        gone = self._stored.keys() - {file.name for file in files}
        self._check_mark()
        # A failed batch may have been applied in part.
        self._stored |= dict.fromkeys([*gone, *(file.name for file in changed)])
        # In this order, a stored database never names an image that the bucket lacks.
        self._change(add=[(f.path, FILES + f.name) for f in changed if not f.is_database])
        self._change(add=[(f.path, FILES + f.name) for f in changed if f.is_database])
        self._change(delete=self._existing([FILES + name for name in gone]))
        self._check_mark()
        self._stored = {file.name: file.stamp for file in files}

    def _check_mark(self) -> None:
        if not self._existing([self._mark]):
            raise StorageError(f"{NOT_SAVED} The Space is restarting. Try again in a minute.")

    def _existing(self, paths: list[str]) -> list[str]:
        return [file.path for file in self._api.get_bucket_paths_info(self._bucket_id, paths)]

    def _list(self, prefix: str) -> list[BucketFile]:
        entries = self._api.list_bucket_tree(self._bucket_id, prefix, recursive=True)
        return [entry for entry in entries if isinstance(entry, BucketFile)]

    def _change(
        self,
        *,
        add: list[tuple[str | Path | bytes, str]] | None = None,
        delete: list[str] | None = None,
    ) -> None:
        self._api.batch_bucket_files(self._bucket_id, add=add, delete=delete)


def mirror_reviews(folder: Path) -> Mirror | None:
    """On a Space, restore the sessions' folder and return its mirror. Elsewhere disks last."""
    if not on_space():
        return None
    bucket_id = os.environ.get(BUCKET_VARIABLE, "").strip()
    if not bucket_id:
        raise StorageError(
            f"{NO_SESSIONS} Its disk is wiped at every restart, and it has no storage that lasts, "
            "so reads would be lost. Its owner can add some with `python -m train deploy`."
        )
    disable_progress_bars()
    mirror = Mirror(bucket_id, folder)
    with hub_errors(f"{NO_SESSIONS} Its storage can't be opened.", StorageError):
        with_retries(mirror.restore)
    return mirror
