"""What every request passes through: sign-in, closed routes and protective headers."""

import re
from contextvars import ContextVar
from http import HTTPStatus

from fastapi import Request
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from covfuse.ui.server.visitor import visitor_of
from covfuse.ui.widget import ROUTES_PREFIX

VISITOR: ContextVar[str] = ContextVar("visitor")
"""Of the request in hand. Gradio passes no request to the function that checks a password."""

# Gradio's other routes serve its file cache to anyone with the URL, and fetch from other hosts.
_OPEN_GRADIO_ROUTES = re.compile(
    r"/gradio_api/(upload|queue/(join|data)|(call|heartbeat)/.+|cancel|reset|info|openapi\.json"
    r"|app_id|login_check|startup-events|theme\.css)/?"
)
_HEADERS = {
    # The browser itself then refuses any request to another host. Gradio needs both "unsafe"s.
    "Content-Security-Policy": (
        "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; object-src 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """ASGI middleware inside Gradio's app."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        # The proxy has taken the sub-path off. Starlette would try again, and lose our mounts.
        scope["root_path"] = ""
        request = Request(scope)
        VISITOR.set(visitor_of(request))
        path: str = scope["path"]
        is_ours = path.startswith(f"/{ROUTES_PREFIX}/")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if is_ours:
                    # Only static files have an ETag. No scan may stay in a browser's cache.
                    headers["Cache-Control"] = "no-cache" if "ETag" in headers else "no-store"
            await send(message)

        app = self._app
        if path.startswith("/gradio_api/") and not _OPEN_GRADIO_ROUTES.fullmatch(path):
            app = _refusal(HTTPStatus.NOT_FOUND, "Not found.")
        elif is_ours or path.startswith("/gradio_api/upload"):
            app = await _objection(request) or app
        await app(scope, receive, send_with_headers)


async def _objection(request: Request) -> JSONResponse | None:
    if not await request.app.is_authenticated(request):
        return _refusal(HTTPStatus.UNAUTHORIZED, "You are signed out. Reload the page to sign in.")
    if request.headers.get("Sec-Fetch-Site") == "cross-site":
        return _refusal(HTTPStatus.FORBIDDEN, "Pages of other sites may not use this server.")
    return None


def _refusal(status: HTTPStatus, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail}, status)
