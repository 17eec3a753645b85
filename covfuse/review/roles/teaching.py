"""What a teaching session adds: the answer to each locked read, scores, replays and lessons."""

from dataclasses import dataclass
from typing import Any

from covfuse.review.answers import answer_text, flags_by_case, stored_answer, stored_mark
from covfuse.review.errors import NotAllowed
from covfuse.review.roles.reader import ReaderAccess
from covfuse.review.roles.results import ResultsAccess
from covfuse.review.stats.teaching import Outcome, Score, hardest_first, outcome_of, resident_score
from covfuse.review.storage.database import Tables
from covfuse.review.storage.records import (
    LEAD,
    Answer,
    Case,
    Event,
    Lesson,
    LessonContent,
    Read,
    Reader,
    Replay,
    Settings,
    Status,
)
from covfuse.review.storage.session import LEAD_LINK, find_case, lesson_of, settings_of

MAX_REPLAYS = 50
"""Of one case, by one resident."""


@dataclass(frozen=True)
class Feedback:
    truth: bool | None
    outcome: Outcome
    positive_from: int
    lesson: Lesson
    replay: Answer | None
    """The latest."""
    replay_outcome: Outcome | None


class ResidentAccess:
    """A reader's link in a teaching session. Only a locked read opens a case's truth."""

    def __init__(self, reader: ReaderAccess) -> None:
        self._access = reader
        self._session, self._reader = reader.session, reader.number

    def feedback(self, number: int) -> Feedback:
        with self._session.reading() as tables:
            cut_off = _teaching_settings(tables).positive_from
            case, read = find_case(tables, number), self._access.locked_read(tables, number)
            lesson = lesson_of(tables, number)
            replay = tables.last(Replay, reader=self._reader, case=number)
        self._session.confirm(self._reader)
        return Feedback(
            truth=case.truth,
            outcome=outcome_of(read, case, cut_off),
            positive_from=cut_off,
            lesson=lesson,
            replay=replay.answer if replay else None,
            replay_outcome=outcome_of(replay, case, cut_off) if replay else None,
        )

    def score(self) -> Score:
        with self._session.reading() as tables:
            score = _score(tables, tables.all(Case), self._reader)
        self._session.confirm(self._reader)
        return score

    def replay(self, number: int, answer: Answer) -> None:
        """Another try at a missed case. The locked read and the score stay as they are."""
        with self._session.writing(self._reader) as tables:
            cut_off = _teaching_settings(tables).positive_from
            reader, case = self._access.active_reader(tables), find_case(tables, number)
            if outcome_of(self._access.locked_read(tables, number), case, cut_off) != "wrong":
                raise NotAllowed("Only a case that you missed can be replayed.")
            answer = stored_answer(answer, case, saw_maps=False)
            earlier = tables.all(Replay, reader=self._reader, case=number)
            if earlier and earlier[-1].answer == answer:
                return
            if len(earlier) >= MAX_REPLAYS:
                raise NotAllowed(f"A case can be replayed {MAX_REPLAYS} times at most.")
            tables.add(
                Replay(reader=self._reader, case=number, answer=answer),
                Event(who=reader.name, action="replayed", case=number, detail=answer_text(answer)),
            )


class TeacherAccess:
    """The lead's link in a teaching session, once the lead can read no more."""

    def __init__(self, results: ResultsAccess) -> None:
        self._session = results.session

    def class_results(self) -> dict[str, Any]:
        with self._session.reading() as tables:
            settings, cases = _teaching_settings(tables), tables.all(Case)
            scores = {r.name: _score(tables, cases, r.number) for r in tables.all(Reader)}
            lessons = {lesson.case: lesson for lesson in tables.all(Lesson)}
            flags = flags_by_case(tables.all(Status), tables.all(Reader))
        return {
            "positive_from": settings.positive_from,
            "cases": [
                case.model_dump(include={"number", "truth", "verdict"})
                | {"lesson": lessons.get(case.number) or Lesson(case=case.number), "count": count}
                | {"flags": flags.get(case.number, [])}
                for case, count in hardest_first(cases, scores.values())
            ],
            "residents": [
                {"name": name, "tally": score.resident, "to_replay": len(score.to_replay)}
                for name, score in scores.items()
                if score.outcomes
            ],
        }

    def lesson(self, number: int) -> Lesson:
        with self._session.reading() as tables:
            _teaching_settings(tables)
            find_case(tables, number)
            return lesson_of(tables, number)

    def set_lesson(self, number: int, content: LessonContent) -> None:
        with self._session.writing(LEAD_LINK) as tables:
            _teaching_settings(tables)
            mark = stored_mark(content.mark, find_case(tables, number))
            lesson = Lesson(case=number, diagnosis=content.diagnosis, note=content.note, mark=mark)
            if lesson != lesson_of(tables, number):
                detail = ". ".join(filter(None, (lesson.diagnosis, lesson.note)))
                event = Event(who=LEAD, action="wrote the lesson", case=number, detail=detail)
                tables.add(lesson, event)


def _teaching_settings(tables: Tables) -> Settings:
    settings = settings_of(tables)
    if settings.mode != "teaching":
        raise NotAllowed("This is not a teaching session.")
    return settings


def _score(tables: Tables, cases: list[Case], reader: int) -> Score:
    reads, replays = tables.all(Read, reader=reader), tables.all(Replay, reader=reader)
    return resident_score(cases, reads, replays, _teaching_settings(tables).positive_from)
