from dataclasses import astuple

import pytest

from covfuse import InputError
from covfuse.review.errors import NotAllowed
from covfuse.review.exports.catalogue import EXPORTS
from covfuse.review.reads_table import read_study
from covfuse.review.roles.lead import LeadAccess
from covfuse.review.roles.reader import ReaderAccess
from covfuse.review.roles.results import ResultsAccess
from covfuse.review.roles.teaching import ResidentAccess, TeacherAccess
from covfuse.review.storage.records import Answer, LessonContent, Mark
from tests.review.sessions import case_from, contents, make, picture, read, save

# The model calls a and b COVID, c and d non-COVID, and refuses e.
TABLE = """file,truth,diagnosis
a,COVID,
b,non-COVID,Influenza
c,COVID,
d,non-COVID,
e,COVID,
f,,
"""


@pytest.fixture
def course(store, tmp_path):
    for seed, name in enumerate("abcdef"):
        save(tmp_path / "in" / f"{name}.png", picture(name in "ab", seed) * (name != "e"))
    (tmp_path / "truth.csv").write_text(TABLE)
    return make(store, tmp_path / "in", tmp_path / "truth.csv", mode="teaching")


def number(course, name):
    return case_from(course, f"{name}.png").number


def answer(course, reader, **grades):
    for name, corads in grades.items():
        read(course, reader, number(course, name), corads, "teaching")


def resident(course, reader=1):
    return ResidentAccess(ReaderAccess(course, reader))


def test_a_lock_opens_the_truth_the_lesson_and_the_model_of_that_case_to_that_resident(course):
    case, mark = number(course, "b"), Mark(slice=0, x=0.5, y=0.25)
    teacher = TeacherAccess(ResultsAccess(course))
    teacher.set_lesson(case, LessonContent(diagnosis="Influenza", note="Central", mark=mark))
    answer(course, 1, b=5)
    feedback = resident(course).feedback(case)
    assert (feedback.truth, feedback.outcome) == (False, "wrong")
    assert (feedback.lesson.note, feedback.lesson.mark) == ("Central", mark)
    assert ReaderAccess(course, 1).maps(case, 0).content
    for reader, shut in [(1, number(course, "a")), (2, case)]:
        access = ReaderAccess(course, reader)
        for look in (ResidentAccess(access).feedback, access.model_result):
            with pytest.raises(NotAllowed, match="Lock your own read first"):
                look(shut)


def test_the_score_sets_the_resident_beside_the_model_on_the_same_cases(course):
    answer(course, 1, a=5, b=3, c=4, e=2, d=0, f=5)
    score = resident(course).score()
    assert astuple(score.resident) == ((3, 4), (2, 3), (1, 1))
    assert astuple(score.model) == ((1, 4), (1, 3), (0, 1))
    assert (score.model_undecided, score.to_replay) == (1, [number(course, "e")])
    assert [score.outcomes[number(course, name)] for name in "df"] == ["unscored"] * 2


def test_neither_a_replay_nor_a_correction_changes_the_score(course):
    answer(course, 1, a=1, d=1)
    access, missed = resident(course), number(course, "a")
    before = access.score().resident
    with pytest.raises(NotAllowed, match="seen the truth"):
        read(course, 1, missed, 5, "teaching", correction="Wrong key")
    for corads, left in [(2, [missed]), (5, []), (5, [])]:
        access.replay(missed, Answer(corads=corads, score=50))
        assert (access.score().to_replay, access.score().resident) == (left, before)
    assert len(contents(course).replays) == 2
    for name, why in {"d": "that you missed", "b": "Lock your own read"}.items():
        with pytest.raises(NotAllowed, match=why):
            access.replay(number(course, name), Answer(corads=0))


def test_the_teacher_sees_the_most_missed_cases_first(course):
    answer(course, 1, a=5, b=5, c=1)
    answer(course, 2, a=5, b=4, c=5)
    found = TeacherAccess(ResultsAccess(course)).class_results()
    assert [(line["number"], astuple(line["count"])) for line in found["cases"][:2]] == [
        (number(course, "b"), (0, 2)),
        (number(course, "c"), (1, 2)),
    ]
    assert found["cases"][0]["lesson"].diagnosis == "Influenza"
    assert [line["tally"].overall.right for line in found["residents"]] == [1, 2]


def test_its_reads_never_count_as_evidence(course, tmp_path):
    for reader in (1, 2):
        answer(course, reader, a=5, b=1)
    for name in ("report.pdf", "reads.imrmc", "labels.zip"):
        with pytest.raises(InputError, match="no evidence"):
            EXPORTS[name].write(course, contents(course))
    (tmp_path / "reads.csv").write_bytes(EXPORTS["reads.csv"].write(course, contents(course)))
    with pytest.raises(InputError, match=r"row 2: .* no evidence"):
        read_study(tmp_path / "reads.csv")
    with pytest.raises(NotAllowed):
        read(course, 1, number(course, "c"), 5, "before")


def test_another_kind_of_session_gives_no_truth_away(session):
    read(session, 1, 1, 5)
    access = resident(session)
    for look in (
        lambda: access.feedback(1),
        access.score,
        lambda: access.replay(1, Answer(corads=0)),
    ):
        with pytest.raises(NotAllowed, match="not a teaching session"):
            look()


def test_teaching_without_any_truth_is_refused(store, tmp_path):
    with pytest.raises(InputError, match="needs the truth"):
        make(store, save(tmp_path / "in" / "a.png", picture(True)).parent, mode="teaching")


def test_a_later_table_asks_before_it_replaces_a_diagnosis(course, tmp_path):
    table = tmp_path / "later.csv"
    table.write_text("file,truth,diagnosis,teaching note\nb,non-COVID,RSV,Central\n")
    assert not LeadAccess(course).update_truth(table).is_applied
    LeadAccess(course).update_truth(table, may_overwrite=True)
    lesson = TeacherAccess(ResultsAccess(course)).lesson(number(course, "b"))
    assert (lesson.diagnosis, lesson.note) == ("RSV", "Central")
