"""Gathers the HTTP routes that we add to Gradio's."""

import errno
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect
from starlette.routing import Mount, Route

from covfuse.errors import InputError
from covfuse.scans.scratch import DiskError
from covfuse.ui.server.guard import Guard, SignOut, account_of
from covfuse.ui.viewer_messages import display_settings
from covfuse.ui.widget import ROUTES_PREFIX

_STATIC = Path(__file__).parents[1] / "static"


def app_settings(
    routers: Mapping[str, APIRouter], upload: Route, on_sign_out: SignOut | None = None
) -> dict[str, Any]:
    """Arguments for Gradio's FastAPI app. Routes given this way come before Gradio's own."""
    handlers: dict[Any, Any] = {
        InputError: _bad_input,
        DiskError: _unwritable_disk,
        OSError: _unwritable_disk,
        FileNotFoundError: _deleted,
        ClientDisconnect: _left,
    }
    ours = FastAPI(openapi_url=None, exception_handlers=handlers)
    ours.mount("/static", StaticFiles(directory=_STATIC))
    ours.add_api_route("/display-settings", display_settings)
    ours.add_api_route("/account", _account)
    for prefix, router in routers.items():
        ours.include_router(router, prefix=prefix)
    return {
        "routes": [Route("/health", _health), upload, Mount(f"/{ROUTES_PREFIX}", ours)],
        "middleware": [Middleware(Guard, on_sign_out)],
        "exception_handlers": handlers,
    }


async def _health(request: Request) -> JSONResponse:
    """The server listens only once the model has loaded."""
    return JSONResponse({"status": "ok"})


async def _account(request: Request) -> dict[str, str]:
    return {"name": account_of(request).name}


async def _bad_input(request: Request, error: InputError) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, HTTPStatus.BAD_REQUEST)


async def _unwritable_disk(request: Request, error: OSError | DiskError) -> JSONResponse:
    if isinstance(error, OSError) and error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
        raise error
    detail = "The server's disk is full or read-only. Try again later, or tell whoever runs it."
    return JSONResponse({"detail": detail}, HTTPStatus.INSUFFICIENT_STORAGE)


async def _deleted(request: Request, error: FileNotFoundError) -> JSONResponse:
    """A scan can be deleted under a request. A traceback would log its path, and so a name."""
    return JSONResponse({"detail": "That scan is no longer on the server."}, HTTPStatus.NOT_FOUND)


async def _left(request: Request, error: ClientDisconnect) -> JSONResponse:
    """A cancelled upload is no fault to log."""
    return JSONResponse({"detail": "The upload was cancelled."}, HTTPStatus.BAD_REQUEST)
