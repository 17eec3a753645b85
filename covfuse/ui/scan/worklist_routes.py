"""The routes that fill and change a worklist. All but the first need its key."""

from collections.abc import Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Depends, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from covfuse.model.model import Model
from covfuse.scans.discovery.listing import entries_for, natural_order, walk
from covfuse.scans.upload import read_entries
from covfuse.ui.scan.downloads import TABLE_NAME, worklist_csv
from covfuse.ui.scan.examples import Example
from covfuse.ui.scan.payloads import Payload, worklist_payload
from covfuse.ui.scan.store import WorklistStore
from covfuse.ui.scan.worklist import MAX_SCANS, Arrival, Worklist
from covfuse.ui.server.guard import account_of
from covfuse.ui.server.multipart import receive_files
from covfuse.ui.server.responses import attachment
from covfuse.ui.server.visitor import visitor_of

Numbers = Annotated[list[int], Body(embed=True, min_length=1, max_length=MAX_SCANS)]
UploadName = Annotated[str, Query(max_length=64)]


def worklist_routes(model: Model, store: WorklistStore, examples: Sequence[Example]) -> APIRouter:
    router = APIRouter()
    Own = Annotated[Worklist, Depends(store.requested)]

    @router.post("/worklists")
    def begin(request: Request) -> Payload:
        return {"key": store.open(visitor_of(request), account_of(request)).key}

    @router.get("/worklist")
    def news(worklist: Own, since: int = 0) -> Payload:
        """An open page asks this by itself, so it does not count as use."""
        return worklist_payload(worklist, since)

    @router.post("/worklist/leaving")
    def leave(worklist: Own) -> None:
        store.note_leaving(worklist)

    @router.post("/uploads")
    async def upload(worklist: Own, request: Request, name: UploadName) -> list[int]:
        """Answers with the numbers of the new scans, as do the routes that regroup them."""
        arrival = await run_in_threadpool(store.expect, worklist, name)
        try:
            await receive_files(request, arrival.folder)
            sent = sorted(arrival.folder.iterdir(), key=lambda path: natural_order(path.name))
            return await run_in_threadpool(_read, worklist, arrival, sent)
        finally:
            await run_in_threadpool(worklist.end_arrival, arrival)

    @router.post("/examples/{number}")
    def example(worklist: Own, number: int, name: UploadName) -> list[int]:
        if not 0 <= number < len(examples):
            raise HTTPException(HTTPStatus.NOT_FOUND, "There is no such example.")
        chosen, arrival = examples[number], store.expect(worklist, name)
        try:
            label = chosen.title if chosen.hides_paths else None
            return _read(worklist, arrival, [chosen.source(arrival.folder)], label)
        finally:
            worklist.end_arrival(arrival)

    @router.delete("/uploads")
    def cancel(worklist: Own, name: UploadName) -> None:
        worklist.cancel_upload(name)

    @router.post("/worklist/removal")
    def remove(worklist: Own, numbers: Numbers) -> None:
        worklist.remove(numbers)

    @router.post("/worklist/regrouping")
    def regroup(worklist: Own, numbers: Numbers, as_one: bool) -> list[int]:
        return [scan.number for scan in worklist.regroup(numbers, as_one=as_one)]

    @router.post("/worklist/table")
    def table(worklist: Own, numbers: Numbers) -> Response:
        worklist.touch()
        return attachment(
            worklist_csv(list(map(worklist.scan, numbers)), model.version), TABLE_NAME
        )

    return router


def _read(
    worklist: Worklist, arrival: Arrival, paths: list[Path], label: str | None = None
) -> list[int]:
    """With a `label`, it stands in place of every path."""
    upload = read_entries(walk(entries_for(paths)), scratch=arrival.scratch)
    arrival.skipped = () if label else upload.skipped
    found = [series.labelled(label) if label else series for series in upload.series]
    return [scan.number for scan in worklist.add(arrival, found)]
