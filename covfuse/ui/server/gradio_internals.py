"""Every use of Gradio's private parts. Each has a test that fails when it stops having effect."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import gradio as gr
from fastapi import Request

# Gradio's other routes serve its file cache to anyone with the URL, and fetch from other hosts.
_OPEN_ROUTES = re.compile(
    r"/gradio_api/(upload|queue/(join|data)|(call|heartbeat)/.+|cancel|reset|info|openapi\.json"
    r"|app_id|login_check|startup-events|theme\.css)/?"
)
_EXAMPLE_FILE = {"path": "slice.png", "url": "slice.png", "meta": {"_type": "gradio.FileData"}}


@dataclass(frozen=True, repr=False)
class Account:
    """Both fields are empty on a server without sign-in."""

    name: str = ""
    session: str = ""
    """Tells one browser's sign-in from another's."""


async def signed_in_account(request: Request) -> Account | None:
    """None if the server has sign-in and the request is from nobody. For Gradio's own app."""
    app = request.app
    if not await app.is_authenticated(request):
        return None
    cookies = (f"access-token-{kind}{app.cookie_id}" for kind in ("", "unsecure-"))
    session = next(filter(None, map(request.cookies.get, cookies)), "")
    return Account(await app.get_current_user(request) or "", session)


def is_closed_route(path: str) -> bool:
    return path.startswith("/gradio_api/") and not _OPEN_ROUTES.fullmatch(path)


def uncached_file_input(label: str) -> gr.File:
    """Passes on what the caller names. Gradio would download a URL, and keep every path."""

    async def unmoved(url_or_file_path: str | Path | None) -> str:
        return str(url_or_file_path)

    source = gr.File(label=label, visible=False)
    source.async_move_resource_to_block_cache = unmoved  # type: ignore[method-assign]
    # The "Use via API" page would otherwise suggest a URL.
    source.example_payload = lambda: _EXAMPLE_FILE  # type: ignore[method-assign]
    return source


def declared_events(names: Sequence[str]) -> str:
    """For a widget's script, in which Gradio finds custom events by their quoted names."""
    return f"/* {json.dumps(list(names))} */"


def keep_no_event_statistics() -> None:
    """Call before making a page. It would keep 10,000 events, and summarise them all after each."""
    os.environ.update(GRADIO_ANALYTICS_MAX_EVENTS="1", GRADIO_ANALYTICS_CACHE_FREQUENCY=str(2**62))


def queued(page: gr.Blocks) -> gr.Blocks:
    """Left alone, Gradio's queue looks for work 1,000 times a second, each time taking the GIL."""
    page.queue(api_open=False)
    page._queue.sleep_when_free = 0.01
    page._queue.progress_update_sleep_when_free = 0.1
    return page
