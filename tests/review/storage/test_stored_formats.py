"""A session as each release stored it must still open. Never rewrite one: add the next format's.

The images are phantoms. The reads and the model's results are made-up test data.
"""

import shutil
from pathlib import Path

import pytest

from covfuse.review.roles.reader import ReaderAccess
from covfuse.review.storage.archive import import_archive
from covfuse.review.storage.database import SCHEMA_VERSION
from covfuse.review.storage.records import Region
from tests.review.sessions import contents, read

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
    assert (STORED / f"format-{SCHEMA_VERSION}" / "session.covfuse").is_file()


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
