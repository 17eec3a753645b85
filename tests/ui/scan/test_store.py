from types import SimpleNamespace

import pytest
from fastapi import HTTPException

from covfuse import InputError
from covfuse.scans.discovery.listing import entry_for
from covfuse.scans.upload import read_entries
from covfuse.ui.scan import store as limits
from covfuse.ui.scan import worklist as worklist_limits
from covfuse.ui.scan.scoring import SERIES_AT_ONCE, Scorer
from covfuse.ui.scan.store import WorklistStore
from covfuse.ui.server.gradio_internals import Account
from tests.scans.files import chest, write_nifti
from tests.ui.running import wait_until
from tests.ui.scripted import ScriptedModel


@pytest.fixture
def clock():
    return SimpleNamespace(minutes=0)


@pytest.fixture
def store(clock, tmp_path, temporary):
    model = ScriptedModel(tmp_path)
    store = WorklistStore(Scorer(model), limits_visitors=True, clock=lambda: 60 * clock.minutes)
    yield store
    store.delete_all()
    model.released.set()


@pytest.fixture
def send(store):
    """Adds a volume to a worklist, by default a new one, and waits unless the model is held."""

    def send_as(visitor, worklist=None, name="a", copies=1):
        worklist = worklist or store.open(visitor, Account())
        arrival = store.expect(worklist, name)
        paths = [write_nifti(arrival.folder / f"{n}.nii", chest(6)) for n in range(copies)]
        worklist.add(arrival, read_entries(map(entry_for, paths), scratch=arrival.scratch).series)
        worklist.end_arrival(arrival)
        if store.scorer.model.released.is_set():
            wait_until(lambda: not worklist.is_scoring, "it is scored")
        return worklist

    return send_as


def is_held_at(store, clock, worklist, minutes):
    clock.minutes = minutes
    store.delete_expired()
    return store.find(worklist.key, "") is not None


def test_a_worklist_is_gone_within_the_stated_time_of_its_last_use(store, clock, send, temporary):
    worklist = send("a")
    clock.minutes = 30
    worklist.touch()
    assert is_held_at(store, clock, worklist, 29 + limits.KEEP_MINUTES) and any(temporary.iterdir())
    assert not is_held_at(store, clock, worklist, 30 + limits.KEEP_MINUTES)
    assert not any(temporary.iterdir())


def test_it_goes_soon_after_its_page_unless_that_only_reloaded(store, clock, send):
    left, reloaded = send("a"), send("a")
    store.note_leaving(left)
    store.note_leaving(reloaded)
    store.of_request(SimpleNamespace(headers={"X-Worklist-Key": reloaded.key}, scope={}))
    assert not is_held_at(store, clock, left, limits.KEEP_LEFT_MINUTES)
    assert is_held_at(store, clock, reloaded, limits.KEEP_LEFT_MINUTES)


def test_an_api_upload_that_is_never_called_goes_sooner_but_not_on_its_way_in(store, clock):
    worklist = store.open("a", Account())
    arrival = store.expect(worklist, "a")
    assert is_held_at(store, clock, worklist, 1000)
    arrival.awaiting_call = [arrival.folder]
    assert not is_held_at(store, clock, worklist, 1000 + limits.KEEP_UNCALLED_MINUTES)


def test_stalled_uploads_shut_nobody_out_and_push_out_no_result(store, send, monkeypatch):
    monkeypatch.setattr(limits, "MAX_HELD", 5)
    earlier = send("earlier")
    for visitor in range(20):
        store.expect(store.open(str(visitor), Account()), "stalled")
    assert send("another").scan(1).scoring.state == "done"
    assert store.find(earlier.key, "")


def test_a_visitor_waits_for_their_own_scans_and_holds_up_nobody_else(store, send):
    store.scorer.model.hold_series_at(0)
    queued = [send("a") for _ in range(limits.VISITOR_MAX_BUSY)]
    with pytest.raises(HTTPException, match="429"):
        send("a", queued[0], "more")
    send("b")
    queued[0].cancel_scoring(queued[0].scan(1))
    send("a")


def test_a_visitors_oldest_result_makes_room_never_anothers(store, send):
    other = send("b")
    own = [send("a") for _ in range(limits.VISITOR_MAX_HELD + 1)]
    assert [bool(store.find(each.key, "")) for each in (other, *own[:2])] == [True, False, True]


def test_a_long_worklist_takes_one_place_with_the_model_and_the_open_scan_goes_next(store, send):
    model = store.scorer.model
    model.hold_series_at(0)
    long = send("a", copies=SERIES_AT_ONCE + 2)
    other = send("b")
    wait_until(lambda: model.held == 2, "both are under way")
    assert [each.scan(1).scoring.state for each in (long, other)] == ["running"] * 2
    long.score_next(long.scans[-1])
    model.released.set()
    wait_until(lambda: not long.is_scoring, "all are scored")
    assert [scan.number for scan in sorted(long.scans, key=lambda s: s.changed_at)] == [1, 4, 2, 3]


def test_lent_scans_keep_their_files_until_they_are_given_back(store, send, temporary):
    worklist = send("a")
    with worklist.lending([1]) as (series,):
        store.delete(worklist)
        assert series.read(3).ruled_out is None
    assert not any(temporary.iterdir())


def test_an_upload_past_the_worklists_limit_is_refused_whole(send, monkeypatch):
    monkeypatch.setattr(worklist_limits, "MAX_SCANS", 2)
    worklist = send("a")
    with pytest.raises(InputError, match="at most"):
        send("a", worklist, "more", copies=2)
    assert len(worklist.scans) == 1
