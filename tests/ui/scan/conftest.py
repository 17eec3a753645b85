import os
import tempfile

import pytest

from tests.scans.files import chest, write_series


@pytest.fixture(scope="session")
def series(tmp_path_factory):
    """32 DICOM files of a whole chest."""
    return write_series(tmp_path_factory.mktemp("series"), chest(32))


@pytest.fixture
def uploads_on_disk(scripted):
    """Lists the names of the files that the scripted server holds."""
    return lambda: {name for _, _, names in os.walk(tempfile.gettempdir()) for name in names}
