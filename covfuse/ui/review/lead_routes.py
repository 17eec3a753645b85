"""The routes of the lead's link that manage a session. Each change answers with the overview."""

from typing import Annotated, Any

import cv2
from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from covfuse.reports.overlay import png_bytes
from covfuse.review.roles.lead import LeadAccess, RedactionRequest
from covfuse.review.roles.results import end_own_reading, note_export
from covfuse.review.storage.archive import SUFFIX, archive_chunks
from covfuse.review.storage.records import Name, Secret
from covfuse.review.storage.session import Session
from covfuse.review.validation import Value
from covfuse.scans.window import display_grey
from covfuse.ui.review.links import Links
from covfuse.ui.review.payloads import pixels_response
from covfuse.ui.review.router import Body, file_name, new_router, receive_one
from covfuse.ui.server.responses import attachment

THUMBNAIL_PX = 192


class NewReader(Value):
    name: Name


class NewLeadLink(Value):
    secret: Secret
    readers_too: bool = False


def lead_routes(links: Links) -> APIRouter:
    router, store = new_router(), links.store
    Led = Annotated[Session, Depends(links.lead_session)]

    @router.get("/session")
    def overview(session: Led) -> dict[str, Any]:
        return LeadAccess(session).overview()

    @router.delete("/session")
    def delete(session: Led) -> None:
        store.delete(session)

    @router.get("/archive")
    def archive(session: Led) -> Response:
        note_export(session, "the archive")
        headers = attachment(b"", file_name(session, SUFFIX)).headers
        del headers["Content-Length"]
        return StreamingResponse(archive_chunks(session), headers=headers)

    @router.get("/cases/{number}/pixels/{index}")
    def pixels(session: Led, number: int, index: int) -> Response:
        return pixels_response(session.scan(number, index))

    @router.get("/cases/{number}/thumbnail/{index}")
    def thumbnail(session: Led, number: int, index: int) -> Response:
        grey = display_grey(session.scan(number, index).content)
        size = [max(round(side * THUMBNAIL_PX / max(grey.shape)), 1) for side in grey.shape[::-1]]
        small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        return Response(png_bytes(small), media_type="image/png")

    @router.post("/cases/{number}/redactions")
    def redact(session: Led, number: int, body: Body) -> dict[str, Any]:
        LeadAccess(session).redact(number, RedactionRequest.parse(body))
        return overview(session)

    @router.delete("/cases/{number}")
    def remove_case(session: Led, number: int) -> dict[str, Any]:
        LeadAccess(session).remove_case(number)
        return overview(session)

    @router.post("/readers")
    def add_reader(session: Led, body: Body) -> dict[str, Any]:
        LeadAccess(session).add_reader(NewReader.parse(body).name)
        return overview(session)

    @router.post("/readers/{number}/link")
    def replace_link(session: Led, number: int) -> dict[str, Any]:
        LeadAccess(session).replace_link(number)
        return overview(session)

    @router.post("/link")
    def replace_own_links(session: Led, body: Body) -> None:
        new = NewLeadLink.parse(body)
        LeadAccess(session).replace_own_links(new.secret, readers_too=new.readers_too)

    @router.post("/own-reading/end")
    def end_reading(session: Led) -> dict[str, Any]:
        end_own_reading(session)
        return overview(session)

    @router.post("/truth")
    async def update_truth(
        session: Led, request: Request, overwrite: bool = False
    ) -> dict[str, Any]:
        with store.scratch() as folder:
            table = await receive_one(request, folder, "truth table")
            update = await run_in_threadpool(
                LeadAccess(session).update_truth, table, may_overwrite=overwrite
            )
        return await run_in_threadpool(overview, session) | {"truth_update": update}

    return router
