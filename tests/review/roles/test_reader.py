import sqlite3
from contextlib import closing, nullcontext

import pytest

from covfuse import InputError
from covfuse.review.errors import NotAllowed
from covfuse.review.roles.reader import ReaderAccess, StatusChange
from covfuse.review.storage.records import Mark
from covfuse.review.storage.store import Store
from tests.review.sessions import class_folders, contents, make, picture, read, save, volume


def order(session, reader):
    return [item["number"] for item in ReaderAccess(session, reader).worklist()["cases"]]


def standing(session):
    return {(row.phase, row.corads, row.seconds) for row in contents(session).study().reads}


def test_each_reader_has_an_order_of_their_own_that_outlasts_a_restart(store, tmp_path):
    session = make(store, class_folders(tmp_path / "many", each=10))
    first = order(session, 1)
    assert sorted(first) == list(range(1, 21))
    assert first not in (sorted(first), order(session, 2))
    assert first == order(Store(store.folder).session(session.id), 1)


@pytest.mark.parametrize(
    ("mode", "phases"),
    [("blinded", ["before", "after"]), ("unassisted", ["before"]), ("assisted", ["after"])],
)
def test_a_mode_asks_for_its_phases_in_turn_and_no_others(store, scans, mode, phases):
    session = make(store, scans, mode=mode)
    for phase in {"before", "after"} - {phases[0]}:
        with pytest.raises(NotAllowed):
            read(session, 1, 1, 3, phase)
    assert ReaderAccess(session, 1).item(1)["due"] == phases[0]
    assert [read(session, 1, 1, 3, phase)["due"] for phase in phases] == [*phases[1:], None]


def test_a_repeat_is_acknowledged_but_not_stored_and_another_answer_is_refused(session):
    first = read(session, 1, 1, 4)
    assert read(session, 1, 1, 4, seconds=9.0) == first
    with pytest.raises(NotAllowed, match="already locked"):
        read(session, 1, 1, 2)
    assert standing(session) == {("before", 4, 5.0)}
    assert [event.action for event in contents(session).events][1:] == [
        "locked the read before the model"
    ]


def test_the_database_itself_refuses_to_change_a_read_or_the_audit_trail(session):
    read(session, 1, 1, 4)
    with closing(sqlite3.connect(session.folder / "session.sqlite")) as database:
        for change in ("UPDATE reads SET seconds = 0", "DELETE FROM reads", "DELETE FROM events"):
            with pytest.raises(sqlite3.IntegrityError, match="locked"):
                database.execute(change)


def test_a_correction_never_replaces_a_blinded_read_but_does_replace_a_final_one(session):
    read(session, 1, 1, 2)
    read(session, 1, 1, 2, "after", seconds=3.0)
    for _ in range(2):
        read(session, 1, 1, 5, correction="Wrong key")
        read(session, 1, 1, 4, "after", correction="Wrong key", seconds=60.0)
    assert standing(session) == {("before", 2, 5.0), ("after", 4, 3.0)}
    assert len(contents(session).reads) == 4
    assert contents(session).events[-2].detail == "CO-RADS 5, likelihood 100. Reason: Wrong key"


def test_an_unassisted_read_can_be_corrected(store, scans):
    session = make(store, scans, mode="unassisted")
    with pytest.raises(NotAllowed, match="no locked read"):
        read(session, 1, 1, 5, correction="Wrong key")
    read(session, 1, 1, 2)
    read(session, 1, 1, 5, correction="Wrong key")
    assert standing(session) == {("before", 5, 5.0)}


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"score": None}, "likelihood"),
        ({"lobes": (1, 1, 1, 1, 1)}, "whole series only"),
        ({"mark": Mark(slice=1, x=0, y=0)}, "on slice 2"),
        ({"map_usefulness": {"vgg16": 3}}, "No map was shown"),
    ],
)
def test_an_answer_that_does_not_fit_its_case_is_refused(session, more, message):
    with pytest.raises(InputError, match=message):
        read(session, 1, 1, 3, **more)
    assert contents(session).reads == []


def test_an_uninterpretable_case_has_no_likelihood(session):
    assert read(session, 1, 1, 0, score=5.0)["reads"][0]["answer"]["score"] is None


def test_maps_must_be_rated_unless_the_model_refused(store, session, tmp_path):
    read(session, 1, 1, 3)
    with pytest.raises(InputError, match="Rate the usefulness"):
        read(session, 1, 1, 3, "after", map_usefulness={})
    blank = make(store, save(tmp_path / "in" / "a.png", picture(True) * 0).parent, mode="assisted")
    assert read(blank, 1, 1, 0, "after", map_usefulness={})["due"] is None


def test_lobar_severity_reaches_the_export_as_a_total(store, tmp_path):
    session = make(store, volume(tmp_path / "in" / "chest.nii").parent)
    read(session, 1, 1, 5, lobes=(5, 4, 3, 2, 0), mark=Mark(slice=11, x=0.25, y=0.5))
    more_columns = contents(session).study().reads[0].more_columns
    assert (more_columns["severity"], more_columns["right_middle"], more_columns["mark_slice"]) == (
        14,
        4,
        12,
    )


def test_reading_a_skipped_case_ends_the_skip_and_keeps_the_flag(session):
    access = ReaderAccess(session, 1)
    access.set_status(2, StatusChange(flag="Motion"))
    assert access.set_status(2, StatusChange(skipped=True))["skipped"]
    item = read(session, 1, 2, 3)
    assert (item["skipped"], item["flag"]) == (False, "Motion")
    assert ReaderAccess(session, 2).item(2)["flag"] == ""


def test_an_unassisted_audit_trail_does_not_speak_of_the_model(store, scans):
    session = make(store, scans, mode="unassisted")
    read(session, 1, 1, 4)
    assert contents(session).events[-1].action == "locked the read"


@pytest.mark.parametrize(
    ("readers", "lead_reads", "is_given"),
    [((), True, True), (("Reader 1",), True, False), (("Reader 1",), False, False)],
)
def test_only_a_lead_who_has_read_everything_alone_gets_the_leads_key(
    store, scans, readers, lead_reads, is_given
):
    session = make(store, scans, mode="unassisted", readers=readers, lead_reads=lead_reads)
    access = ReaderAccess(session, 1)
    for case in range(1, 5):
        with pytest.raises(NotAllowed):
            access.lead_key()
        read(session, 1, case, 4)
    with nullcontext() if is_given else pytest.raises(NotAllowed):
        assert access.lead_key() == session.lead_key()
