"""The routes of a reader's link."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response

from covfuse.review.roles.reader import ReaderDesk, StatusChange, Submission
from covfuse.ui.review.links import Links
from covfuse.ui.review.payloads import finding_payload, maps_response, pixels_response
from covfuse.ui.review.router import Body, new_router


def reader_routes(links: Links) -> APIRouter:
    router = new_router()
    Desk = Annotated[ReaderDesk, Depends(links.reader_desk)]

    @router.get("/worklist")
    def worklist(desk: Desk) -> dict[str, Any]:
        return desk.worklist()

    @router.get("/cases/{number}")
    def item(desk: Desk, number: int) -> dict[str, Any]:
        return desk.item(number)

    @router.get("/cases/{number}/pixels/{index}")
    def pixels(desk: Desk, number: int, index: int) -> Response:
        return pixels_response(desk.scan(number, index))

    @router.get("/cases/{number}/model")
    def finding(desk: Desk, number: int) -> dict[str, Any]:
        return finding_payload(desk.finding(number))

    @router.get("/cases/{number}/maps/{index}")
    def maps(desk: Desk, number: int, index: int) -> Response:
        return maps_response(desk.maps(number, index))

    @router.post("/cases/{number}/reads")
    def submit(desk: Desk, number: int, body: Body) -> dict[str, Any]:
        return desk.submit(number, Submission.parse(body))

    @router.post("/cases/{number}/status")
    def set_status(desk: Desk, number: int, body: Body) -> dict[str, Any]:
        return desk.set_status(number, StatusChange.parse(body))

    return router
