"""The routes that only a teaching session has."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends

from covfuse.review.roles.reader import ReaderAccess
from covfuse.review.roles.results import ResultsAccess
from covfuse.review.roles.teaching import Feedback, ResidentAccess, TeacherAccess
from covfuse.review.stats.teaching import Score
from covfuse.review.storage.records import Answer, Lesson, LessonContent
from covfuse.ui.review.links import Links
from covfuse.ui.review.router import Body, new_router


def resident_routes(links: Links) -> APIRouter:
    router = new_router()
    Reader = Annotated[ReaderAccess, Depends(links.reader_access)]

    @router.get("/score")
    def score(reader: Reader) -> Score:
        return ResidentAccess(reader).score()

    @router.get("/cases/{number}/feedback")
    def feedback(reader: Reader, number: int) -> Feedback:
        return ResidentAccess(reader).feedback(number)

    @router.post("/cases/{number}/replays")
    def replay(reader: Reader, number: int, body: Body) -> dict[str, Any]:
        ResidentAccess(reader).replay(number, Answer.parse(body))
        return reader.item(number)

    return router


def teacher_routes(links: Links) -> APIRouter:
    router = new_router()
    Results = Annotated[ResultsAccess, Depends(links.results_access)]

    @router.get("/class")
    def class_results(results: Results) -> dict[str, Any]:
        return TeacherAccess(results).class_results()

    @router.get("/cases/{number}/lesson")
    def lesson(results: Results, number: int) -> Lesson:
        return TeacherAccess(results).lesson(number)

    @router.post("/cases/{number}/lesson")
    def set_lesson(results: Results, number: int, body: Body) -> Lesson:
        TeacherAccess(results).set_lesson(number, LessonContent.parse(body))
        return lesson(results, number)

    return router
