"""The routes of one scan in a worklist: its pixels, its scoring and its downloads."""

from collections.abc import Callable, Sequence
from functools import partial
from http import HTTPStatus
from typing import Annotated, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, HTTPException, Query, Response
from fastapi.concurrency import run_in_threadpool

from covfuse.model.model import Model
from covfuse.reports.naming import Naming
from covfuse.reports.overlay import DEFAULT_OPACITY
from covfuse.reports.panels import View, overlay_png
from covfuse.scans.window import Window
from covfuse.ui.scan.downloads import REPORTS
from covfuse.ui.scan.payloads import Payload, details_payload, progress_payload
from covfuse.ui.scan.store import WorklistStore
from covfuse.ui.scan.worklist import Scan, Worklist
from covfuse.ui.server.responses import attachment, binary
from covfuse.ui.viewer_messages import encode_maps, encode_pixels, map_shape

# A long poll needs no proxy setting, as a stream would, and ends within any proxy's time limit.
POLL_S = 20
DOWNLOADS_AT_ONCE = 2

Item = TypeVar("Item")


async def _view(
    opacity: Annotated[float, Query(ge=0, le=1)] = DEFAULT_OPACITY,
    level: Annotated[float, Query(allow_inf_nan=False)] = 0,
    width: Annotated[float | None, Query(gt=0, allow_inf_nan=False)] = None,
) -> View:
    return View(Window(level, width) if width else None, opacity)


async def _naming(number: int, names: bool = False) -> Naming:
    return Naming(number, names)


Shown = Annotated[View, Depends(_view)]
Named = Annotated[Naming, Depends(_naming)]


def scan_routes(model: Model, store: WorklistStore) -> APIRouter:
    router = APIRouter(prefix="/scans/{number}")
    downloads = CapacityLimiter(DOWNLOADS_AT_ONCE)
    Own = Annotated[Worklist, Depends(store.requested)]

    async def named_scan(worklist: Own, number: int) -> Scan:
        worklist.touch()
        return worklist.scan(number)

    Chosen = Annotated[Scan, Depends(named_scan)]

    async def download(
        worklist: Worklist, scan: Scan, naming: Naming, ending: str, make: Callable[[], bytes]
    ) -> Response:
        """On threads of their own, so that slow reports hold up no viewer."""
        with worklist.lending([scan.number]):
            content = await to_thread.run_sync(make, limiter=downloads)
        return attachment(content, f"{naming.file_stem(scan.series.name)}-{ending}")

    @router.post("/opening")
    def open_scan(worklist: Own, scan: Chosen) -> Payload:
        """A scan that someone is looking at is scored before those that only wait."""
        worklist.score_next(scan)
        return details_payload(scan)

    @router.get("/pixels/{index}")
    def pixels(worklist: Own, scan: Chosen, index: int) -> Response:
        _pick(scan.series.frames, index)
        with worklist.lending([scan.number]):
            return binary(encode_pixels(scan.series.read(index)))

    @router.get("/maps/{index}")
    def maps(scan: Chosen, index: int) -> Response:
        prediction = _pick(scan.scoring.predictions, index)
        return binary(encode_maps(prediction.maps_at(map_shape(prediction.shape))))

    @router.post("/scoring")
    def score_again(worklist: Own, scan: Chosen) -> None:
        store.score_again(worklist, scan)

    @router.delete("/scoring")
    def cancel(worklist: Own, scan: Chosen) -> None:
        worklist.cancel_scoring(scan)

    @router.get("/scoring")
    async def progress(scan: Chosen, seen: Annotated[int, Query(ge=0)] = 0) -> Payload:
        scoring = scan.scoring
        await scoring.wait_for_news(seen, POLL_S)
        return await run_in_threadpool(progress_payload, scoring, seen, model.info.thresholds)

    @router.get("/overlays/{index}/{backbone}")
    async def overlay(
        worklist: Own, scan: Chosen, index: int, backbone: str, view: Shown, naming: Named
    ) -> Response:
        prediction = _pick(scan.scoring.predictions, index)
        if prediction.heat is None or backbone not in prediction.heat.grids:
            raise HTTPException(HTTPStatus.NOT_FOUND, "This slice has no such map.")
        which = f"slice-{index + 1}-" if len(scan.series) > 1 else ""
        draw = partial(overlay_png, scan.series, index, prediction, backbone, view)
        return await download(worklist, scan, naming, f"{which}{backbone}.png", draw)

    @router.get("/reports/{kind}")
    async def report(
        worklist: Own, scan: Chosen, kind: str, view: Shown, naming: Named
    ) -> Response:
        result = scan.scoring.result
        if result is None or kind not in REPORTS:
            raise HTTPException(HTTPStatus.NOT_FOUND, "There is no such report yet.")
        make = partial(REPORTS[kind], result, model, naming, view)
        return await download(worklist, scan, naming, kind, make)

    return router


def _pick(items: Sequence[Item], index: int) -> Item:
    if not 0 <= index < len(items):
        raise HTTPException(HTTPStatus.NOT_FOUND, "There is nothing of that number.")
    return items[index]
