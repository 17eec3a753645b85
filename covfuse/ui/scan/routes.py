"""The routes behind the "Read a scan" tab. All but the first two need the upload's key."""

from collections.abc import Callable, Sequence
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Annotated, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, Header, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from covfuse.model.model import Model
from covfuse.reports.dicom import link_warning
from covfuse.scans.series import Series
from covfuse.scans.upload import read_upload
from covfuse.ui.scan.cards import Card, progress_card, upload_card
from covfuse.ui.scan.downloads import REPORTS, file_name, overlay_png
from covfuse.ui.scan.examples import Example
from covfuse.ui.scan.scoring import Scoring
from covfuse.ui.scan.store import GONE, HeldUpload, UploadStore
from covfuse.ui.server.multipart import receive_files
from covfuse.ui.server.responses import attachment, binary
from covfuse.ui.server.visitor import visitor_of
from covfuse.ui.viewer_messages import encode_maps, encode_pixels, map_shape

# A long poll needs no proxy setting, as a stream would, and ends within any proxy's time limit.
POLL_S = 20
DOWNLOADS_AT_ONCE = 2

Item = TypeVar("Item")


def reading_routes(model: Model, store: UploadStore, examples: Sequence[Example]) -> APIRouter:
    router = APIRouter()
    downloads = CapacityLimiter(DOWNLOADS_AT_ONCE)

    async def held_upload(x_upload_key: Annotated[str, Header()] = "") -> HeldUpload:
        held = store.find(x_upload_key)
        if held is None or held.upload is None:
            raise HTTPException(HTTPStatus.NOT_FOUND, GONE)
        return held

    Held = Annotated[HeldUpload, Depends(held_upload)]

    async def download(series: Series, ending: str, make: Callable[[], bytes]) -> Response:
        """On threads of their own, so that slow reports hold up no viewer."""
        content = await to_thread.run_sync(make, limiter=downloads)
        return attachment(content, file_name(series, ending))

    @router.post("/uploads")
    async def upload(request: Request) -> Card:
        with store.receiving(visitor_of(request)) as held:
            await receive_files(request, held.folder)
            # The folder's own name is the key, which must stay out of the names that are shown.
            return await run_in_threadpool(_read, held, sorted(held.folder.iterdir()))

    @router.post("/examples/{number}")
    def example(number: int, request: Request) -> Card:
        with store.receiving(visitor_of(request)) as held:
            return _read(held, [_pick(examples, number).source(held.folder)])

    @router.delete("/upload")
    def delete(held: Held) -> None:
        store.delete(held)

    @router.get("/series/{number}/pixels/{index}")
    def pixels(held: Held, number: int, index: int) -> Response:
        series = _series(held, number)
        _pick(series.frames, index)
        return binary(encode_pixels(series.read(index)))

    @router.post("/series/{number}/scoring")
    def queue(held: Held, number: int) -> Card:
        """The page's Gradio event then does the scoring."""
        series = _series(held, number)
        return {"state": store.queue(held, number).state, "linkWarning": link_warning(series)}

    @router.delete("/series/{number}/scoring")
    async def cancel(held: Held, number: int) -> None:
        _scoring(held, number).end("cancelled")

    @router.get("/series/{number}/scoring")
    async def progress(held: Held, number: int, seen: Annotated[int, Query(ge=0)] = 0) -> Card:
        scoring = _scoring(held, number)
        await scoring.wait_for_news(seen, POLL_S)
        return await run_in_threadpool(progress_card, scoring, seen)

    @router.get("/series/{number}/maps/{index}")
    def maps(held: Held, number: int, index: int) -> Response:
        prediction = _pick(_scoring(held, number).predictions, index)
        return binary(encode_maps(prediction.maps_at(map_shape(prediction.shape))))

    @router.get("/series/{number}/overlays/{index}/{backbone}")
    async def overlay(
        held: Held, number: int, index: int, backbone: str, opacity: float = Query(ge=0, le=1)
    ) -> Response:
        scoring = _scoring(held, number)
        heat = _pick(scoring.predictions, index).heat
        if heat is None or backbone not in heat.grids:
            raise HTTPException(HTTPStatus.NOT_FOUND, "This slice has no such map.")
        which = f"slice-{index + 1}-" if len(scoring.series) > 1 else ""
        draw = partial(overlay_png, scoring, index, backbone, opacity)
        return await download(scoring.series, f"{which}{backbone}.png", draw)

    @router.get("/series/{number}/reports/{kind}")
    async def report(held: Held, number: int, kind: str) -> Response:
        result = _scoring(held, number).result
        if result is None or kind not in REPORTS:
            raise HTTPException(HTTPStatus.NOT_FOUND, "There is no such report yet.")
        return await download(result.series, kind, partial(REPORTS[kind], result, model))

    return router


def _read(held: HeldUpload, paths: list[Path]) -> Card:
    held.upload = read_upload(paths)
    return {"key": held.key, **upload_card(held.upload)}


def _pick(items: Sequence[Item], index: int) -> Item:
    if not 0 <= index < len(items):
        raise HTTPException(HTTPStatus.NOT_FOUND, "There is nothing of that number.")
    return items[index]


def _series(held: HeldUpload, number: int) -> Series:
    assert held.upload
    return _pick(held.upload.series, number)


def _scoring(held: HeldUpload, number: int) -> Scoring:
    if number not in held.scorings:
        raise HTTPException(HTTPStatus.NOT_FOUND, "This series has not been scored.")
    return held.scorings[number]
