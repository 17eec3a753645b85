"""`/predict`: one file in, and the JSON of `covfuse predict --json` out."""

from contextvars import copy_context
from pathlib import Path
from typing import Any

import gradio as gr
from fastapi import Request
from fastapi.responses import JSONResponse
from starlette.routing import Route

from covfuse.errors import InputError
from covfuse.model.model import Model
from covfuse.reports.naming import Naming
from covfuse.reports.records import result_record
from covfuse.scans.discovery.listing import entry_for
from covfuse.scans.upload import read_entries
from covfuse.ui.scan.store import WorklistStore
from covfuse.ui.scan.worklist import Arrival, Worklist
from covfuse.ui.server.gradio_internals import uncached_file_input
from covfuse.ui.server.guard import account_of
from covfuse.ui.server.multipart import receive_files
from covfuse.ui.server.visitor import visitor_of

DESCRIPTION = (
    "Scores one file: a picture, a DICOM file, a volume or a ZIP of a study. "
    "For research and teaching. This is not a medical device."
)
NOT_UPLOADED = (
    "Upload the file with each call, as handle_file(path) does. "
    "This server fetches no URL, and deletes a file once it has been scored."
)
_UPLOAD_NAME = "predict"


def upload_route(store: WorklistStore) -> Route:
    """Replaces Gradio's upload, which keeps files for good and shares equal ones among callers."""

    async def upload(request: Request) -> JSONResponse:
        worklist = store.open(visitor_of(request), account_of(request))
        try:
            arrival = store.expect(worklist, _UPLOAD_NAME)
            files = (await receive_files(request, arrival.folder)).files
            if len(files) != 1:
                raise InputError("/predict takes one file. Put a study's files in a ZIP.")
            if not worklist.arrivals:
                raise InputError("The upload was so slow that it lost its place. Send it again.")
        except BaseException:
            store.delete(worklist)
            raise
        arrival.awaiting_call = files
        return JSONResponse([str(files[0])])

    return Route("/gradio_api/upload", upload, methods=["POST"])


def add_predict_api(model: Model, store: WorklistStore) -> None:
    """Call inside the page's Blocks."""

    def predict(file: Any, request: gr.Request) -> dict[str, Any]:
        try:
            worklist, arrival, path = _claim(store, file, request.username or "")
            try:
                return _answer(model, worklist, arrival, path)
            finally:
                store.delete(worklist)
        except InputError as error:
            raise gr.Error(str(error), print_exception=False) from error

    gr.on(
        triggers=[],
        fn=predict,
        inputs=uncached_file_input("Scan"),
        outputs=gr.JSON(label="Result", visible=False),
        api_name="predict",
        api_description=DESCRIPTION,
        preprocess=False,
        concurrency_limit=None,
    )


def _claim(store: WorklistStore, file: Any, account_name: str) -> tuple[Worklist, Arrival, Path]:
    """The caller's path only names an upload by the key in it. It is never opened."""
    named = Path(str(file.get("path") if isinstance(file, dict) else ""))
    try:
        worklist = next(filter(None, (store.find(part, account_name) for part in named.parts)))
        arrival = worklist.arrivals[_UPLOAD_NAME]
        return worklist, arrival, arrival.awaiting_call.pop()
    except (StopIteration, LookupError):
        raise InputError(NOT_UPLOADED) from None


def _answer(model: Model, worklist: Worklist, arrival: Arrival, path: Path) -> dict[str, Any]:
    worklist.context = copy_context()
    upload = read_entries([entry_for(path)], scratch=arrival.scratch)
    scans = worklist.add(arrival, upload.series)
    worklist.end_arrival(arrival)
    records = []
    for scan in scans:
        result = scan.scoring.wait()
        if result is None:
            raise InputError(scan.scoring.failure or "The upload was deleted before it was scored.")
        label = Naming(scan.number).label
        records.append({"file": result.name, "scan": label, **result_record(result, model.version)})
    skipped = [skip.reason for skip in upload.skipped]
    return {**records[0], "other_series": records[1:], "skipped": skipped}
