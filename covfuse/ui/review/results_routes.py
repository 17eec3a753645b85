"""The routes of the lead's link that show answers. They are shut while the lead can still read."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response

from covfuse.review.errors import NotFound
from covfuse.review.roles.results import ResultsDesk, Ruling, note_export
from covfuse.review.storage.records import PositiveFrom, Value
from covfuse.review.storage.session import Session
from covfuse.ui.review.links import Links
from covfuse.ui.review.payloads import finding_payload, maps_response
from covfuse.ui.review.router import Body, new_router
from covfuse.ui.review.uploads import file_name
from covfuse.ui.server.responses import attachment

AUDIT_LINES_SHOWN = 500


class CutOff(Value):
    positive_from: PositiveFrom


def results_routes(links: Links) -> APIRouter:
    # The statistics are imported where they are used: they would add seconds to the app's start.
    router = new_router()

    def open_desk(session: Annotated[Session, Depends(links.lead_session)]) -> ResultsDesk:
        return ResultsDesk(session)

    Desk = Annotated[ResultsDesk, Depends(open_desk)]

    @router.get("/summary")
    def summary(desk: Desk) -> dict[str, Any]:
        from covfuse.ui.review.summary import results_summary

        return results_summary(desk.contents())

    @router.get("/plots")
    def plots(desk: Desk) -> list[dict[str, str]]:
        from covfuse.ui.review.summary import results_plots

        return results_plots(desk.contents())

    @router.get("/exports/{name}")
    def export(desk: Desk, name: str) -> Response:
        from covfuse.review.exports.files import EXPORTS

        if name not in EXPORTS:
            raise NotFound(f"There is no such export. There are: {', '.join(EXPORTS)}.")
        content = EXPORTS[name].write(desk.session, desk.contents())
        if EXPORTS[name].shows_model:
            note_export(desk.session, name)
        return attachment(content, file_name(desk.session, f"-{name}"))

    @router.post("/cut-off")
    def set_cut_off(desk: Desk, body: Body) -> None:
        desk.set_positive_from(CutOff.parse(body).positive_from)

    @router.get("/audit")
    def audit(desk: Desk) -> dict[str, Any]:
        events = desk.contents().events
        return {"total": len(events), "latest": events[::-1][:AUDIT_LINES_SHOWN]}

    @router.get("/cases/{number}")
    def case(desk: Desk, number: int) -> dict[str, Any]:
        return desk.case(number)

    @router.post("/cases/{number}/reveal")
    def reveal(desk: Desk, number: int) -> dict[str, Any]:
        finding, truth, source = desk.reveal(number)
        return {"model": finding_payload(finding), "truth": truth, "source": source}

    @router.get("/cases/{number}/maps/{index}")
    def maps(desk: Desk, number: int, index: int) -> Response:
        return maps_response(desk.maps(number, index))

    @router.post("/cases/{number}/consensus")
    def rule(desk: Desk, number: int, body: Body) -> dict[str, Any]:
        desk.rule(number, Ruling.parse(body))
        return desk.case(number)

    return router
