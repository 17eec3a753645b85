"""Each test fails if a release of Gradio stops heeding one of the private parts that we use."""

import asyncio
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import gradio as gr
import httpx
import pytest
from gradio import processing_utils, queueing
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError

from covfuse.ui.server import gradio_internals
from covfuse.ui.widget import widget
from tests.ui.running import free_port


@pytest.fixture
def other_host(picture, monkeypatch):
    """A server of our own on the loopback address, which notes what it is asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(picture.read_bytes())

    async def download(url, cache_dir):
        async with httpx.AsyncClient(trust_env=False) as client:
            await client.get(url)
        return str(picture)

    # Gradio's downloader reaches only public addresses. This stands in for it, to reach ours.
    monkeypatch.setattr(processing_utils, "async_ssrf_protected_download", download)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}/a.png", asked=asked)
        server.shutdown()


def test_predict_fetches_no_url_although_gradios_own_input_would(scripted, other_host):
    client = Client(scripted.url, verbose=False)
    with pytest.raises(AppError, match="fetches no URL"):
        client.predict(handle_file(other_host.url), api_name="/predict")
    client.close()
    assert other_host.asked == []

    usual = gr.File().async_move_resource_to_block_cache(other_host.url)
    thread = threading.Thread(
        target=asyncio.run, args=[usual]
    )  # Playwright may have this one's loop
    thread.start()
    thread.join()
    assert other_host.asked == ["/a.png"]


def test_the_api_page_suggests_a_call_that_works(scripted):
    endpoints = httpx.get(f"{scripted.url}gradio_api/info").json()["named_endpoints"]
    assert list(endpoints) == ["/predict"]
    assert "handle_file('slice.png')" in endpoints["/predict"]["code_snippets"]["python"]


def test_the_routes_that_serve_files_or_fetch_from_other_hosts_are_there_and_closed():
    with gr.Blocks() as page:
        gr.HTML()
    paths = gr.routes.App.create_app(page).openapi()["paths"]
    risky = [path for path in paths if "/file" in path or "/proxy" in path]
    assert len(risky) >= 2 and all(map(gradio_internals.is_closed_route, risky))


def test_a_widget_has_the_events_that_it_declares():
    with gr.Blocks() as page:
        widget("a.js", events=["ping"]).ping(lambda: None)
    assert [name for each in page.fns.values() for _, name in each.targets] == ["ping"]


def test_the_queue_naps_when_idle_and_keeps_no_statistics(monkeypatch):
    naps = set()

    async def sleep(seconds):
        naps.add(seconds)
        await asyncio.sleep(seconds)

    monkeypatch.setattr(queueing, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": sleep}))
    gradio_internals.keep_no_event_statistics()
    with gr.Blocks(analytics_enabled=False) as page:
        gr.api(lambda: None, api_name="nothing")
    _, url, _ = gradio_internals.queued(page).launch(
        server_port=free_port(), prevent_thread_lock=True, quiet=True
    )
    try:
        client = Client(url, verbose=False)
        for _ in range(3):
            client.predict(api_name="/nothing")
        client.close()
        time.sleep(0.2)
        assert min(naps) >= 0.01
        assert len(page._queue.event_analytics) == 1
        assert page._queue.cached_event_analytics_summary == {"functions": {}}
    finally:
        page.close(verbose=False)
