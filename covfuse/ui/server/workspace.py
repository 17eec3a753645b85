"""The private temporary folder that holds all that visitors send."""

import os
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

TIDY_EVERY_S = 20
ABANDONED_AFTER_S = 600
_PREFIX = "covfuse-server-"


@contextmanager
def workspace(tidy: Callable[[], None]) -> Iterator[None]:
    """Send the process's temporary files to one folder, deleted on leaving; `tidy` regularly.

    That takes in what readers unpack, so that the next server can clear up after a killed one.
    """
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    stopped = threading.Event()

    def keep_house() -> None:
        while not stopped.wait(TIDY_EVERY_S):
            # Also brings the folder back if the system's own cleaner has taken it.
            with suppress(OSError):
                folder.mkdir(mode=0o700, exist_ok=True)
                folder.touch()
            _delete_abandoned(folder.parent)
            tidy()

    _delete_abandoned(folder.parent)
    before, tempfile.tempdir = tempfile.tempdir, str(folder)
    # Gradio accepts an API call only if its file lies in this folder.
    os.environ["GRADIO_TEMP_DIR"] = str(folder)
    threading.Thread(target=keep_house, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
        tempfile.tempdir = before
        os.environ.pop("GRADIO_TEMP_DIR", None)
        shutil.rmtree(folder, ignore_errors=True)


def _delete_abandoned(parent: Path) -> None:
    """A running server keeps touching its folder."""
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > ABANDONED_AFTER_S:
                shutil.rmtree(folder)
