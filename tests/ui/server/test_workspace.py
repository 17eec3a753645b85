import os
import tempfile
import threading
import time
from pathlib import Path

from covfuse.ui.server import workspace as module
from covfuse.ui.server.workspace import workspace


def test_it_tidies_and_clears_up_after_killed_servers_but_not_running_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(module, "TIDY_EVERY_S", 0.01)
    names = ("covfuse-server-killed", "covfuse-server-running", "unrelated")
    killed, running, unrelated = (tmp_path / name for name in names)
    for folder in (killed, running, unrelated):
        (folder / "upload").mkdir(parents=True)
    for folder in (killed, unrelated):
        os.utime(folder, (time.time() - 3600,) * 2)
    tidied = threading.Event()

    with workspace(tidied.set):
        unpacked = Path(tempfile.mkdtemp())
        assert unpacked.parent.stat().st_mode & 0o077 == 0
        assert tidied.wait(60)
    assert set(tmp_path.iterdir()) == {running, unrelated}
