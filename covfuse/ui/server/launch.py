"""Starts the server."""

import os
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import getproxies

import matplotlib

from covfuse.errors import InputError
from covfuse.hosting import on_space
from covfuse.hosting.gpu import load_for_host
from covfuse.model.engines.parts import Engine
from covfuse.model.model import Model
from covfuse.ui.page import build_page
from covfuse.ui.scan.examples import Example, folder_examples, phantom_examples
from covfuse.ui.scan.predict_api import upload_route
from covfuse.ui.scan.scoring import Scorer
from covfuse.ui.scan.store import WorklistStore
from covfuse.ui.server.gradio_internals import keep_no_event_statistics, queued
from covfuse.ui.server.routes import app_settings
from covfuse.ui.server.sign_in import SIGN_IN_MESSAGE, password_check, read_users
from covfuse.ui.server.workspace import workspace
from covfuse.ui.theme import appearance

# Calls to /predict wait for their turn inside a Gradio event, on a sleeping thread each.
MAX_EVENTS = 256
# We keep nothing in Gradio's sessions, yet each holds a copy of the page's settings.
KEPT_GRADIO_SESSIONS = 64


def launch(
    model: str | Path | None = None,
    *,
    revision: str | None = None,
    engine: Engine | None = None,
    examples: Path | None = None,
    host: str | None = None,
    port: int | None = None,
    root_path: str | None = None,
    users: Path | None = None,
) -> None:
    """Serve until interrupted. What is None comes from the environment, else is the default."""
    accounts = read_users(users)
    offered = folder_examples(examples) if examples else phantom_examples()
    loaded = load_for_host(model, revision, engine)
    # So that `docker stop` too deletes the uploads.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        serve(loaded, offered, host=host, port=port, root_path=root_path, users=accounts) as url,
    ):
        print(f"covfuse is running at {url} (Ctrl+C stops it)", flush=True)
        while True:
            time.sleep(1)


@contextmanager
def serve(
    model: Model,
    examples: Sequence[Example] = (),
    *,
    host: str | None = None,
    port: int | None = None,
    root_path: str | None = None,
    users: dict[str, str] | None = None,
) -> Iterator[str]:
    """Serve from background threads. Yields the page's address."""
    host = host or os.environ.get("GRADIO_SERVER_NAME") or "127.0.0.1"
    _bypass_proxy(host)
    keep_no_event_statistics()
    # Gradio asks for the backend in each event. Finding one would hold up the first verdict.
    matplotlib.use("agg")
    store = WorklistStore(Scorer(model), limits_visitors=on_space())
    with workspace(tidy=store.delete_expired):
        page, routers = build_page(model, store, examples, has_sign_in=users is not None)
        try:
            _, url, _ = queued(page).launch(
                server_name=host,
                server_port=port,
                root_path=root_path and f"/{root_path.strip('/')}".rstrip("/"),
                auth=None if users is None else password_check(users),
                auth_message=SIGN_IN_MESSAGE,
                app_kwargs=app_settings(routers, upload_route(store), store.sign_out),
                max_threads=MAX_EVENTS,
                state_session_capacity=KEPT_GRADIO_SESSIONS,
                prevent_thread_lock=True,
                quiet=True,
                # Named one by one, because the environment could otherwise switch each on.
                share=False,
                ssr_mode=False,
                mcp_server=False,
                num_workers=0,
                pwa=False,
                run_history=False,
                enable_monitoring=False,
                **appearance(),
            )
        except OSError as error:
            raise InputError(
                "The server can't listen there: the port is taken, or the host is not this "
                f"machine. Choose another with --port or --host. ({error})"
            ) from error
        try:
            yield url
        finally:
            store.delete_all()
            page.close(verbose=False)


def _bypass_proxy(host: str) -> None:
    """Gradio calls itself at start-up. On a network with HTTP_PROXY set, that call would leave."""
    proxies = getproxies()
    if proxies.keys() - {"no"}:
        exempt = (proxies.get("no"), "localhost", host.strip("[]"))
        os.environ["no_proxy"] = ",".join(filter(None, exempt))
