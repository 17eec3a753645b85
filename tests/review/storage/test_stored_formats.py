"""A session as each release stored it must still open. Never rewrite one: add the next format's.

The images are phantoms. The reads and the model's results are made-up test data.
"""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from covfuse import InputError
from covfuse.review.roles.reader import ReaderAccess
from covfuse.review.roles.results import ResultsAccess
from covfuse.review.roles.teaching import ResidentAccess
from covfuse.review.storage.archive import archive_chunks, import_archive
from covfuse.review.storage.formats import FORMAT_VERSION
from covfuse.review.storage.records import Mark, Region
from tests.review.sessions import contents, read, unwritable

STORED = Path(__file__).parents[1] / "stored"
READER_2_KEY = "c28f6329fa02-a449f12a5b283884592ed9104ebe9a37"


@pytest.fixture(params=["folder", "archive"])
def format_1(request, store):
    if request.param == "archive":
        return import_archive(store, STORED / "format-1" / "session.covfuse")
    shutil.copytree(STORED / "format-1" / "review", store.folder)
    session, reader = store.unlock(READER_2_KEY)
    assert reader == 2
    return session


def test_the_current_format_has_a_stored_session():
    assert (STORED / f"format-{FORMAT_VERSION}" / "session.covfuse").is_file()


def test_format_1_keeps_its_reads(format_1):
    stored = contents(format_1)
    study = stored.study()
    assert [(row.reader, row.case, row.phase, row.corads) for row in study.reads] == [
        ("Reader 1", "Case 001", "before", 5),
        ("Reader 1", "Case 002", "before", 3),
        ("Reader 1", "Case 002", "after", 5),
        ("Reader 1", "Case 003", "before", 1),
        ("Reader 1", "Case 003", "after", 1),
        ("Reader 2", "Case 002", "before", 2),
        ("Reader 2", "Case 002", "after", 2),
    ]
    assert (study.reads[0].more_columns["severity"], study.reads[1].more_columns["mark_x"]) == (
        10,
        0.25,
    )
    assert study.truth == {"Case 001": True, "Case 002": True, "Case 003": False}
    assert (stored.standing_consensus()[2].corads, stored.cases[2].kept) == (4, Region(top=0.25))


def test_format_1_keeps_its_images_and_the_models_results(format_1):
    def summary(number, index):
        file = format_1.case_file(number)
        pixels, result = file.scan(index).pixels, file.model_result()
        return pixels.shape, pixels.sum(), file.maps(index)["vgg16"].sum(), result.verdict

    assert summary(1, 3) == ((48, 48), -1173843, 274596, "uncertain")
    assert summary(2, 0) == ((64, 64), 542414, 488248, "COVID")
    assert summary(3, 0) == ((48, 64), 441077, 0, "non-COVID")


def test_a_reader_of_format_1_goes_on_in_the_same_order(format_1):
    cases = ReaderAccess(format_1, 2).worklist()["cases"]
    assert [(case["number"], case["due"], case["skipped"]) for case in cases] == [
        (3, "before", False),
        (2, None, False),
        (1, "before", True),
    ]
    assert read(format_1, 2, 3, 1)["due"] == "after"


def stored_folder(store, version):
    shutil.copytree(STORED / f"format-{version}" / "review", store.folder)
    (session_id,) = store.ids()
    return store.session(session_id)


def user_version(session):
    with closing(sqlite3.connect(session.folder / "session.sqlite")) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def test_format_1_is_upgraded_by_its_first_write_and_loses_nothing(store):
    session = stored_folder(store, 1)
    before = contents(session)
    assert user_version(session) == 1
    ResultsAccess(session).set_positive_from(before.settings.positive_from)
    assert (user_version(session), contents(session)) == (FORMAT_VERSION, before)


def test_a_write_that_fails_leaves_format_1_as_it_was(store):
    session = stored_folder(store, 1)
    with pytest.raises(InputError, match="already locked"):
        read(session, 2, 2, 5)
    original = STORED / "format-1" / "review" / session.id / "session.sqlite"
    assert (session.folder / "session.sqlite").read_bytes() == original.read_bytes()


def test_format_1_can_be_exported_from_a_read_only_disk(store, monkeypatch, tmp_path):
    session = stored_folder(store, 1)
    with unwritable(monkeypatch):
        (tmp_path / "copy.covfuse").write_bytes(b"".join(archive_chunks(session)))
    assert (
        contents(import_archive(store, tmp_path / "copy.covfuse")).reads == contents(session).reads
    )


@pytest.mark.parametrize("kind", ["folder", "archive"])
@pytest.mark.parametrize(
    ("action", "case"),
    [("looked at the model and the truth", 3), ("exported the model's results", None)],
)
def test_what_a_lead_had_seen_in_format_1_stays_seen(store, tmp_path, kind, action, case):
    event = {"who": "Lead", "action": action, "case": case, "detail": ""}
    event["at"] = "2027-01-02T15:00:00+00:00"
    if kind == "folder":
        session = stored_folder(store, 1)
        with closing(sqlite3.connect(session.folder / "session.sqlite")) as database, database:
            values = "VALUES (NULL, :who, :action, :case, :detail, :at)"
            database.execute(f"INSERT INTO events {values}", event)
    else:
        path = tmp_path / "changed.covfuse"
        with zipfile.ZipFile(STORED / "format-1" / "session.covfuse") as old:
            members = {name: old.read(name) for name in old.namelist()}
        records = json.loads(members["session.json"])
        records["events"].append(event)
        with zipfile.ZipFile(path, "w") as new:
            for name, content in (members | {"session.json": json.dumps(records)}).items():
                new.writestr(name, content)
        session = import_archive(store, path)
    read(session, 2, 3, 1)
    assert [seen.case for seen in contents(session).unblindings] == [case]


@pytest.mark.parametrize("kind", ["folder", "archive"])
def test_format_2_keeps_its_lessons_replays_and_what_the_lead_has_seen(store, kind):
    archive = STORED / "format-2" / "session.covfuse"
    session = stored_folder(store, 2) if kind == "folder" else import_archive(store, archive)
    stored = contents(session)
    (missed,) = (case for case in stored.cases if case.truth)
    feedback = ResidentAccess(ReaderAccess(session, 1)).feedback(missed.number)
    assert (feedback.outcome, feedback.replay_outcome) == ("wrong", "right")
    lesson = feedback.lesson
    assert (lesson.diagnosis, lesson.note) == ("Made-up pneumonia", "Look at the bases")
    assert lesson.mark == Mark(slice=0, x=0.25, y=0.75)
    assert [seen.case for seen in stored.unblindings] == [missed.number]
    assert (missed.revision, session.scan(missed.number, 0).content.pixels.shape) == (1, (48, 64))
