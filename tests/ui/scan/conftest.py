import os
import tempfile

import httpx
import pytest

from tests.scans.files import chest, write_series
from tests.ui.running import PATIENCE_S


@pytest.fixture(scope="session")
def series(tmp_path_factory):
    """32 DICOM files of a whole chest."""
    return write_series(tmp_path_factory.mktemp("series"), chest(32))


@pytest.fixture
def uploads_on_disk(scripted):
    """Lists the names of the files and folders that the scripted server holds."""

    def names():
        return {
            name for _, *kinds in os.walk(tempfile.gettempdir()) for kind in kinds for name in kind
        }

    return names


@pytest.fixture
def page(scripted, open_page):
    return open_page(scripted.url)


@pytest.fixture
def http(scripted):
    with httpx.Client(base_url=scripted.url, timeout=PATIENCE_S) as client:
        yield client
