import pytest

from covfuse.review.storage.store import Store
from tests.review.sessions import class_folders, make


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "data" / "review")


@pytest.fixture
def scans(tmp_path):
    return class_folders(tmp_path / "scans")


@pytest.fixture
def session(store, scans):
    return make(store, scans)
