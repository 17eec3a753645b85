from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from covfuse.ui.server.launch import serve
from tests.ui.running import Server, free_port
from tests.ui.scripted import ScriptedModel

TIMEOUT_MS = 90_000


@pytest.fixture(scope="session")
def picture(tmp_path_factory, diseased_phantom):
    """A PNG, alone in its folder."""
    path = tmp_path_factory.mktemp("picture") / "phantom.png"
    diseased_phantom.picture().save(path)
    return path


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    running = Server(tmp_path_factory.mktemp("server")).start()
    yield running
    running.stop()


@pytest.fixture
def start_server(tmp_path_factory):
    with ExitStack() as stack:

        def start(*arguments, env=None):
            running = Server(tmp_path_factory.mktemp("server"), arguments, env)
            stack.callback(running.stop)
            return running.start()

        yield start


@pytest.fixture(scope="module")
def scripted_server(tmp_path_factory):
    """The app in this process, on a model whose answers and pace the test sets."""
    model = ScriptedModel(tmp_path_factory.mktemp("bundle"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COVFUSE_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        with serve(model, port=free_port()) as model.url:
            yield model


@pytest.fixture
def scripted(scripted_server):
    yield scripted_server
    scripted_server.reset()


@pytest.fixture
def open_page(browser):
    """Opens a URL as a new visitor. Uncaught errors and requests to other hosts fail the test."""
    contexts, faults = [], []
    expect.set_options(timeout=TIMEOUT_MS)

    def check_host(url):
        if url.startswith("http") and urlsplit(url).hostname != "127.0.0.1":
            faults.append(f"request to {url}")

    def check_console(message):
        # The page's policy stops such a request before it is made, and says so here.
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_(url, **options):
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 900}} | options)
        contexts.append(context)
        context.set_default_timeout(TIMEOUT_MS)
        context.on("request", lambda request: check_host(request.url))
        context.on("console", check_console)
        context.on("weberror", lambda event: faults.append(event.error.stack or str(event.error)))
        page = context.new_page()
        page.goto(url)
        return page

    yield open_
    for context in contexts:
        context.close()
    assert faults == []
