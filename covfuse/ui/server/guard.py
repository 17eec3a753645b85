"""What every request passes through: sign-in, closed routes and protective headers."""

from collections.abc import Callable
from contextvars import ContextVar
from http import HTTPStatus

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from covfuse.ui.server.gradio_internals import Account, is_closed_route, signed_in_account
from covfuse.ui.server.visitor import visitor_of
from covfuse.ui.widget import ROUTES_PREFIX

VISITOR: ContextVar[str] = ContextVar("visitor")
"""Of the request in hand. Gradio passes no request to the function that checks a password."""

SignOut = Callable[[Account, bool], None]
"""Hears who signs out, and whether in all their browsers."""

_ACCOUNT = "covfuse.account"
_HEADERS = {
    # The browser itself then refuses any request to another host. Gradio needs both "unsafe"s.
    "Content-Security-Policy": (
        "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; object-src 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def account_of(request: Request) -> Account:
    return request.scope.get(_ACCOUNT) or Account()


class Guard:
    """ASGI middleware inside Gradio's app."""

    def __init__(self, app: ASGIApp, on_sign_out: SignOut | None) -> None:
        self._app, self._on_sign_out = app, on_sign_out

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
        account = scope[_ACCOUNT] = await signed_in_account(request)
        needs_account = is_ours or path.startswith("/gradio_api/upload")
        is_sign_out = path == "/logout"
        if is_closed_route(path):
            app = _refusal(HTTPStatus.NOT_FOUND, "Not found.")
        elif needs_account and account is None:
            app = _refusal(
                HTTPStatus.UNAUTHORIZED, "You are signed out. Reload the page to sign in."
            )
        elif (needs_account or is_sign_out) and request.headers.get(
            "Sec-Fetch-Site"
        ) == "cross-site":
            app = _refusal(HTTPStatus.FORBIDDEN, "Pages of other sites may not use this server.")
        elif is_sign_out and account and account.name and self._on_sign_out:
            is_everywhere = request.query_params.get("all_session") != "false"
            await run_in_threadpool(self._on_sign_out, account, is_everywhere)
        await app(scope, receive, send_with_headers)


def _refusal(status: HTTPStatus, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail}, status)
