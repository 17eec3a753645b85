"""What every review route shares: bodies, files in and out, and how a failure is told."""

import re
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.routing import APIRoute

from covfuse.errors import InputError
from covfuse.hosting.storage import StorageError
from covfuse.review.errors import NotAllowed, NotFound
from covfuse.review.storage.session import Session, settings_of
from covfuse.ui.server.multipart import receive_files

MAX_BODY_BYTES = 100_000


async def _body(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise HTTPException(413, "The request is too long. Shorten the text.")
    return body


Body = Annotated[bytes, Depends(_body)]


async def receive_one(request: Request, folder: Path, what: str) -> Path:
    files = (await receive_files(request, folder)).files
    if len(files) != 1:
        raise InputError(f"Choose one {what}.")
    return files[0]


def file_name(session: Session, ending: str) -> str:
    with session.reading() as tables:
        words = re.findall(r"\w+", settings_of(tables).name)
    return ("-".join(words) or "session") + ending


def storage_message(error: OSError) -> str:
    if isinstance(error, StorageError):
        return str(error)
    return (
        f"Nothing was saved: the server's disk is full or can't be used ({error.strerror}). "
        "Once it has room, try again."
    )


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_failures(request: Request) -> Response:
            try:
                return await handle(request)
            except NotFound as error:
                raise HTTPException(404, str(error)) from error
            except NotAllowed as error:
                raise HTTPException(409, str(error)) from error
            except OSError as error:
                raise HTTPException(507, storage_message(error)) from error

        return handle_failures


def new_router() -> APIRouter:
    return APIRouter(route_class=_Route)
