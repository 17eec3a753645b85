import tempfile
from types import SimpleNamespace

import pytest
from fastapi import HTTPException

from covfuse.scans.upload import read_upload
from covfuse.ui.scan import store as limits
from covfuse.ui.scan.store import UploadStore


@pytest.fixture
def clock():
    return SimpleNamespace(minutes=0)


@pytest.fixture
def store(clock, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return UploadStore(limits_visitors=True, clock=lambda: 60 * clock.minutes)


@pytest.fixture
def send(store, picture):
    upload = read_upload(picture)

    def send_as(visitor, finished=False):
        with store.receiving(visitor) as held:
            held.upload = upload
        scoring = held.start_scoring(0)
        if finished:
            scoring.end("done")
        return held

    return send_as


def test_an_upload_is_gone_within_the_stated_time(store, clock, send):
    held = send("a")
    clock.minutes = limits.KEEP_MINUTES - 2
    store.delete_expired()
    assert store.find(held.key) and held.folder.exists()
    clock.minutes = limits.KEEP_MINUTES - 1
    store.delete_expired()
    assert not store.find(held.key) and not held.folder.exists()
    assert held.scorings[0].state == "cancelled"


def test_an_api_upload_that_is_never_called_goes_sooner_but_not_on_its_way_in(store, clock):
    with store.receiving("a") as held:
        clock.minutes = 1000
        store.delete_expired()
    assert held.folder.exists()
    clock.minutes += limits.KEEP_UNUSED_MINUTES
    store.delete_expired()
    assert not held.folder.exists()


def test_a_visitor_waits_for_their_own_scans_and_holds_up_nobody_else(store, send):
    queued = [send("a") for _ in range(limits.VISITOR_MAX_BUSY)]
    with pytest.raises(HTTPException, match="429"):
        send("a")
    send("b")
    queued[0].cancel_scoring()
    send("a")
    with pytest.raises(HTTPException, match="429"):
        store.queue(queued[0], 0)


def test_a_visitors_oldest_result_makes_room_never_anothers(store, send):
    other = send("b", finished=True)
    own = [send("a", finished=True) for _ in range(limits.VISITOR_MAX_HELD + 1)]
    assert [bool(store.find(held.key)) for held in (other, *own[:2])] == [True, False, True]
