"""`/predict`: one file in, and the JSON of `covfuse predict --json` out."""

from pathlib import Path
from typing import Any

import gradio as gr
from fastapi import Request
from fastapi.responses import JSONResponse
from starlette.routing import Route

from covfuse.errors import InputError
from covfuse.reports.records import result_record
from covfuse.scans.upload import read_upload
from covfuse.ui.scan.scoring import Scorer
from covfuse.ui.scan.store import HeldUpload, UploadStore
from covfuse.ui.server.multipart import receive_files
from covfuse.ui.server.visitor import visitor_of

DESCRIPTION = (
    "Scores one file: a picture, a DICOM file, a NIfTI volume or a ZIP of a study. "
    "For research and teaching. This is not a medical device."
)
EXAMPLE_FILE = {"path": "slice.png", "url": "slice.png", "meta": {"_type": "gradio.FileData"}}
NOT_UPLOADED = (
    "Upload the file with each call, as handle_file(path) does. "
    "This server fetches no URL, and deletes a file once it has been scored."
)


def upload_route(store: UploadStore) -> Route:
    """Replaces Gradio's upload, which keeps files for good and shares equal ones among callers."""

    async def upload(request: Request) -> JSONResponse:
        with store.receiving(visitor_of(request)) as held:
            files = (await receive_files(request, held.folder)).files
            if len(files) != 1:
                raise InputError("/predict takes one file. Put a study's files in a ZIP.")
            held.awaiting_call = files
            return JSONResponse([str(files[0])])

    return Route("/gradio_api/upload", upload, methods=["POST"])


def add_predict_api(scorer: Scorer, store: UploadStore) -> None:
    """Call inside the page's Blocks."""

    def predict(file: Any) -> dict[str, Any]:
        try:
            held, path = _claim(store, file)
            try:
                return _answer(scorer, held, path)
            finally:
                store.delete(held)
        except InputError as error:
            raise gr.Error(str(error), print_exception=False) from error

    source = gr.File(label="Scan", visible=False)
    # Gradio would download a URL given here, and would remember every path for good.
    source.async_move_resource_to_block_cache = _unmoved  # type: ignore[method-assign]
    # The "Use via API" page would otherwise suggest a URL.
    source.example_payload = lambda: EXAMPLE_FILE  # type: ignore[method-assign]
    gr.on(
        triggers=[],
        fn=predict,
        inputs=source,
        outputs=gr.JSON(label="Result", visible=False),
        api_name="predict",
        api_description=DESCRIPTION,
        preprocess=False,
        concurrency_limit=None,
    )


async def _unmoved(url_or_file_path: str | Path | None) -> str:
    return str(url_or_file_path)


def _claim(store: UploadStore, file: Any) -> tuple[HeldUpload, Path]:
    """The caller's path only names an upload by the key in it. It is never opened."""
    named = Path(str(file.get("path") if isinstance(file, dict) else ""))
    try:
        held = next(filter(None, map(store.find, named.parts)))
        return held, held.awaiting_call.pop()
    except (StopIteration, IndexError):
        raise InputError(NOT_UPLOADED) from None


def _answer(scorer: Scorer, held: HeldUpload, path: Path) -> dict[str, Any]:
    held.upload = read_upload(path)
    records = []
    for number in range(len(held.upload.series)):
        scoring = held.start_scoring(number)
        scorer.run(scoring)
        result = scoring.result
        if result is None:
            raise InputError(scoring.failure or "The upload expired before it was scored.")
        records.append({"file": result.name, **result_record(result, scorer.model.version)})
    skipped = [skip.reason for skip in held.upload.skipped]
    return {**records[0], "other_series": records[1:], "skipped": skipped}
