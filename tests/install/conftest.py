from contextlib import ExitStack

import pytest

from covfuse.scans.phantom import phantom_slice
from tests.ui.conftest import open_page  # noqa: F401
from tests.ui.running import Server


@pytest.fixture
def start_app(tmp_path_factory, monkeypatch):
    """Starts a command that serves the app, far from the checkout."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    with ExitStack() as stack:

        def start(*command, cwd=None, env=None):
            folder = tmp_path_factory.mktemp("app")
            monkeypatch.chdir(cwd or folder)
            app = Server(folder, env=env)
            app._command = [str(part) for part in command]
            stack.callback(app.stop)
            return app.start()

        yield start


@pytest.fixture
def slice_file(tmp_path):
    path = tmp_path / "cases/slice.png"
    path.parent.mkdir()
    phantom_slice(diseased=True).picture().save(path)
    return path
