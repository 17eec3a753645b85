"""The routes of the lead's link that show answers. They are shut while the lead can still read."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response

from covfuse.review.errors import NotFound
from covfuse.review.roles.results import ConsensusAnswer, ResultsAccess, note_export
from covfuse.review.storage.records import PositiveFrom
from covfuse.review.validation import Value
from covfuse.ui.review.links import Links
from covfuse.ui.review.payloads import maps_response, model_payload
from covfuse.ui.review.router import Body, file_name, new_router
from covfuse.ui.server.responses import attachment

AUDIT_LINES_SHOWN = 500


class CutOff(Value):
    positive_from: PositiveFrom


def results_routes(links: Links) -> APIRouter:
    # The statistics are imported where they are used: they would add seconds to the app's start.
    router = new_router()
    Access = Annotated[ResultsAccess, Depends(links.results_access)]

    @router.get("/summary")
    def summary(access: Access) -> dict[str, Any]:
        from covfuse.ui.review.summary import results_summary

        return results_summary(access.contents())

    @router.get("/plots")
    def plots(access: Access) -> list[dict[str, str]]:
        from covfuse.ui.review.summary import results_plots

        return results_plots(access.contents())

    @router.get("/exports/{name}")
    def export(access: Access, name: str) -> Response:
        from covfuse.review.exports.catalogue import EXPORTS

        if name not in EXPORTS:
            raise NotFound(f"There is no such export. There are: {', '.join(EXPORTS)}.")
        content = EXPORTS[name].write(access.session, access.contents())
        if EXPORTS[name].shows_model:
            note_export(access.session, name)
        return attachment(content, file_name(access.session, f"-{name}"))

    @router.post("/cut-off")
    def set_cut_off(access: Access, body: Body) -> None:
        access.set_positive_from(CutOff.parse(body).positive_from)

    @router.get("/audit")
    def audit(access: Access) -> dict[str, Any]:
        events = access.contents().events
        return {"total": len(events), "latest": events[::-1][:AUDIT_LINES_SHOWN]}

    @router.get("/cases/{number}")
    def case(access: Access, number: int) -> dict[str, Any]:
        return access.case(number)

    @router.post("/cases/{number}/reveal")
    def reveal(access: Access, number: int) -> dict[str, Any]:
        result, truth, source = access.reveal(number)
        return {"model": model_payload(result), "truth": truth, "source": source}

    @router.get("/cases/{number}/maps/{index}")
    def maps(access: Access, number: int, index: int) -> Response:
        return maps_response(access.maps(number, index))

    @router.post("/cases/{number}/consensus")
    def give_consensus(access: Access, number: int, body: Body) -> dict[str, Any]:
        access.give_consensus(number, ConsensusAnswer.parse(body))
        return access.case(number)

    return router
