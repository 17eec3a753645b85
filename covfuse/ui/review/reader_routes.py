"""The routes of a reader's link."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response

from covfuse.review.roles.reader import ReaderAccess, StatusChange, Submission
from covfuse.ui.review.links import Links
from covfuse.ui.review.payloads import maps_response, model_payload, pixels_response
from covfuse.ui.review.router import Body, new_router


def reader_routes(links: Links) -> APIRouter:
    router = new_router()
    Access = Annotated[ReaderAccess, Depends(links.reader_access)]

    @router.get("/worklist")
    def worklist(access: Access) -> dict[str, Any]:
        return access.worklist()

    @router.get("/lead-key")
    def lead_key(access: Access) -> dict[str, str]:
        return {"key": access.lead_key()}

    @router.get("/cases/{number}")
    def item(access: Access, number: int) -> dict[str, Any]:
        return access.item(number)

    @router.get("/cases/{number}/pixels/{index}")
    def pixels(access: Access, number: int, index: int) -> Response:
        return pixels_response(access.scan(number, index))

    @router.get("/cases/{number}/model")
    def model_result(access: Access, number: int) -> dict[str, Any]:
        return model_payload(access.model_result(number))

    @router.get("/cases/{number}/maps/{index}")
    def maps(access: Access, number: int, index: int) -> Response:
        return maps_response(access.maps(number, index))

    @router.post("/cases/{number}/reads")
    def submit(access: Access, number: int, body: Body) -> dict[str, Any]:
        return access.submit(number, Submission.parse(body))

    @router.post("/cases/{number}/status")
    def set_status(access: Access, number: int, body: Body) -> dict[str, Any]:
        return access.set_status(number, StatusChange.parse(body))

    return router
