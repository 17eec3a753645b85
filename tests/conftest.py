import os
import shutil
import tempfile
from pathlib import Path

import pytest

import covfuse
from covfuse.scans.phantom import phantom_slice
from tests.train.recipes.evidence.tiny import train_tiny, write_class_folders


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("COVFUSE_TEST_DATA")
    if not folder:
        pytest.skip("set COVFUSE_TEST_DATA to run the tests on real scans")
    return Path(folder).resolve()


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """An empty folder that takes the process's temporary files."""
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture(scope="session")
def model():
    return covfuse.load()


@pytest.fixture(scope="session")
def clear_phantom():
    return phantom_slice()


@pytest.fixture(scope="session")
def diseased_phantom():
    return phantom_slice(diseased=True)


@pytest.fixture(scope="session")
def class_folders(tmp_path_factory):
    return write_class_folders(tmp_path_factory.mktemp("training") / "phantoms")


@pytest.fixture(scope="session")
def tiny_bundle(class_folders):
    """Trained by the real command, from class folders alone."""
    out = class_folders.parent / "tiny"
    run = train_tiny(class_folders, out)
    assert run.returncode == 0, run.stderr
    return out


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import Error, sync_playwright

    with sync_playwright() as playwright:
        try:
            chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        except Error:
            if os.environ.get("CI"):
                raise
            pytest.skip("install Chromium to run the tests of the page")
        yield chromium
        chromium.close()
