import os
import sqlite3
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from covfuse.review.storage.database import database_uri
from covfuse.review.storage.store import Store
from tests.review.sessions import contents, make, read


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\nas\CT share\s.sqlite"), "file:////nas/CT%20share/s.sqlite?mode=rw"),
        (PureWindowsPath(r"C:\data\s.sqlite"), "file:///C:/data/s.sqlite?mode=rw"),
        (PurePosixPath("/data/s.sqlite"), "file:///data/s.sqlite?mode=rw"),
    ],
)
def test_a_uri_names_no_host(path, uri):
    assert database_uri(path, "rw") == uri


@pytest.mark.skipif(os.name != "posix", reason="here a share's two slashes name a local file")
def test_sqlite_takes_a_shares_uri(session):
    share = PureWindowsPath(f"/{session.folder}/session.sqlite")
    assert share.drive.startswith("\\\\")
    with closing(sqlite3.connect(database_uri(share, "rw"), uri=True)) as database:
        assert database.execute("SELECT count(*) FROM cases").fetchone() == (4,)


def test_a_folder_may_have_a_uris_signs_in_its_name(scans, tmp_path):
    assert len(contents(make(Store(tmp_path / "100% #1 é"), scans)).cases) == 4


def test_a_read_is_written_with_the_full_flush_that_macos_needs(session, monkeypatch):
    connect, seen = sqlite3.connect, []

    class Watched(sqlite3.Connection):
        def close(self):
            if self.total_changes:
                seen.append(self.execute("PRAGMA fullfsync").fetchone())
            super().close()

    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: connect(*a, factory=Watched, **k))
    read(session, 1, 1, 4)
    assert seen == [(1,)]
