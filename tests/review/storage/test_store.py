import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from covfuse import InputError
from covfuse.review.errors import NotFound
from covfuse.review.roles.lead import LeadAccess, RedactionRequest
from covfuse.review.roles.reader import ReaderAccess
from covfuse.review.storage.records import Region
from covfuse.review.storage.store import Store
from tests.review.sessions import contents, make, read


class Mirror:
    """Lasting storage that can be down."""

    def __init__(self, folder, copy):
        self.folder, self.copy, self.is_down = folder, copy, False

    def sync(self):
        if self.is_down:
            raise OSError("The storage is down.")
        shutil.rmtree(self.copy, ignore_errors=True)
        shutil.copytree(self.folder, self.copy, ignore=shutil.ignore_patterns(".*"))

    def restored(self, session):
        return Store(self.copy).session(session.id)


@pytest.fixture
def mirror(tmp_path):
    return Mirror(tmp_path / "disk", tmp_path / "bucket")


@pytest.fixture
def mirrored(mirror):
    return Store(mirror.folder, mirror.sync)


def test_only_a_whole_key_of_this_session_opens_it(store, session, scans):
    key, other = session.lead_key(), make(store, scans).lead_key()
    assert store.unlock(key) == (session, 0)
    for wrong in ("", session.id, f"{session.id}-", key[:-1], key[:13] + other[13:], f"{key}é"):
        with pytest.raises(NotFound, match="opens no session"):
            store.unlock(wrong)


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_other_accounts_cannot_enter_the_folder(store, session):
    assert [folder.stat().st_mode & 0o77 for folder in (store.folder, session.folder)] == [0, 0]


def test_deleting_leaves_no_file(store, session):
    key = session.lead_key()
    ReaderAccess(session, 1).scan(1, 0)
    store.delete(session)
    assert list(store.folder.iterdir()) == []
    with pytest.raises(NotFound):
        store.unlock(key)


def test_a_newer_format_is_refused_and_left_alone(store, session):
    key, path = session.lead_key(), session.folder / "session.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(InputError, match="newer covfuse"):
        store.unlock(key)
    assert path.read_bytes() == before


def test_a_damaged_database_says_so(store, session):
    key = session.lead_key()
    (session.folder / "session.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match="is damaged"):
        store.unlock(key)


def test_tidying_deletes_only_old_scratch_folders(store, session):
    old, fresh, busy = (store.folder / name for name in (".old", ".fresh", ".busy"))
    for folder in (old, fresh, busy):
        folder.mkdir()
    for path in (old, busy, session.folder, *session.folder.rglob("*")):
        os.utime(path, (0, 0))
    store.tidy(in_use=[busy])
    assert set(store.folder.iterdir()) == {fresh, busy, session.folder}


def test_whatever_is_acknowledged_is_in_the_lasting_storage(mirror, mirrored, scans):
    session = make(mirrored, scans)
    assert mirror.restored(session).lead_key() == session.lead_key()
    read(session, 1, 1, 4)
    case = contents(session).cases[0]
    LeadAccess(session).redact(
        1, RedactionRequest(how="crop", box=Region(left=0.5), revision=case.revision)
    )
    assert contents(mirror.restored(session)) == contents(session)
    assert mirror.restored(session).case_file(1).scan(0).pixels.shape == (64, 40)
    assert not list(mirror.copy.rglob(case.file))
    mirrored.delete(session)
    assert list(mirror.copy.iterdir()) == []


def test_a_lock_that_did_not_reach_the_storage_neither_shows_nor_unblinds(mirror, mirrored, scans):
    session = make(mirrored, scans)
    access, mirror.is_down = ReaderAccess(session, 1), True
    attempts = [lambda: read(session, 1, 1, 4)] * 2
    attempts += [
        access.worklist,
        lambda: access.item(1),
        lambda: access.model_result(1),
        lambda: access.maps(1, 0),
    ]
    for attempt in attempts:
        with pytest.raises(OSError, match="down"):
            attempt()
    assert ReaderAccess(session, 2).item(1)["due"] == "before"
    mirror.is_down = False
    assert read(session, 1, 1, 4)["due"] == "after"
    assert len(contents(mirror.restored(session)).reads) == 1


def test_with_the_storage_down_no_session_is_made_or_half_deleted(mirror, mirrored, scans):
    session = make(mirrored, scans)
    mirror.is_down = True
    for attempt in (lambda: make(mirrored, scans), lambda: mirrored.delete(session)):
        with pytest.raises(OSError, match="down"):
            attempt()
    assert [path.name for path in mirrored.folder.iterdir()] == [session.id]
    assert len(contents(session).cases) == 4
