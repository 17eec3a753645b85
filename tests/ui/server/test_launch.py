"""A hospital's server, with sign-in behind nginx, and a public Space."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest
from gradio_client import Client, handle_file
from playwright.sync_api import expect

from covfuse.ui.scan.store import VISITOR_MAX_BUSY
from covfuse.ui.server.guesses import MAX_WRONG
from tests.ui import steps
from tests.ui.running import PATIENCE_S, Server, answers, free_port, wait_until

DOCS = Path(__file__).parents[3] / "docs" / "page.md"

# Runs in the server and its workers. It notes each address, and lets none but loopback through.
WATCH_SOCKETS = """
import os, sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host, port = arguments[1][:2]
    elif event == "socket.getaddrinfo":
        host, port = arguments[:2]
    else:
        return
    with open(os.environ["SOCKET_LOG"], "a") as log:
        print(f"{host}:{port}", file=log)
    if host != "127.0.0.1":
        raise OSError("outside request")

sys.addaudithook(watch)
"""


@pytest.fixture(scope="module")
def hospital(tmp_path_factory, picture):
    folder = tmp_path_factory.mktemp("hospital")
    (folder / "users.txt").write_text("reader1:open sesame\n")
    (folder / "sitecustomize.py").write_text(WATCH_SOCKETS)
    options = (
        "--users",
        folder / "users.txt",
        "--root-path",
        "/covfuse",
        "--examples",
        picture.parent,
    )
    env = {
        "PYTHONPATH": folder,
        "SOCKET_LOG": folder / "sockets.log",
        # A hospital's web proxy. Nothing listens there, and nothing may try it.
        "http_proxy": f"http://127.0.0.1:{free_port()}",
        "no_proxy": "",
        "NO_PROXY": "",
    }
    server = Server(folder, options, env).start()
    server.sockets = folder / "sockets.log"
    yield server
    server.stop()


@pytest.fixture(scope="module")
def proxy_url(hospital, tmp_path_factory):
    """nginx with the block that the docs give."""
    nginx = shutil.which("nginx") or pytest.skip("nginx is not installed")
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    block = re.search(r"```nginx\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.DOTALL)[1]
    temporary = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {temporary}"
        f"server {{ listen 127.0.0.1:{port}; {block.replace('7860', str(hospital.port))} }} }}"
    )
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            url = f"http://127.0.0.1:{port}/covfuse/"
            wait_until(lambda: answers(f"{url}health"), "nginx is up")
            yield url
        finally:
            process.terminate()


def test_it_listens_on_loopback_only(hospital):
    sockets = psutil.Process(hospital.process.pid).net_connections()
    listening = {tuple(each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN}
    assert listening == {("127.0.0.1", hospital.port)}


def test_only_the_health_check_is_open_before_signing_in(hospital, picture):
    with httpx.Client(base_url=hospital.url, timeout=PATIENCE_S) as http:
        assert http.get("health").json() == {"status": "ok"}
        routes = [
            ("POST", "covfuse/reading/uploads"),
            ("POST", "covfuse/reading/examples/0"),
            ("POST", "covfuse/review/sessions"),
            ("GET", "covfuse/display-settings"),
            ("POST", "gradio_api/upload"),
            ("POST", "gradio_api/call/predict"),
            ("GET", "config"),
        ]
        http.post("login", data={"username": "reader1", "password": "wrong"})
        assert {http.request(*route).status_code for route in routes} == {401}
        assert picture.name not in http.get("").text
        http.post("login", data={"username": "reader1", "password": "open sesame"})
        assert 401 not in {http.request(*route).status_code for route in routes}


def test_everything_works_under_a_sub_path_with_no_outside_request(
    hospital, proxy_url, open_page, picture
):
    page = open_page(proxy_url)
    steps.sign_in(page, "reader1", "open sesame")
    verdict = steps.read_scan(page, picture)
    assert steps.save_from(page, "PDF").path().read_bytes().startswith(b"%PDF")
    with steps.opening_another(page):
        page.get_by_role("button", name=picture.name).click()
    assert steps.wait_for_verdict(page) == verdict != "refused"
    for tab in ("Review sessions", "About the model"):
        page.get_by_role("tab", name=tab).click()
        expect(page.locator("[role=tabpanel]:visible h2").first).to_be_visible()
    page.get_by_role("link", name="Sign out").click()
    expect(page.get_by_role("button", name="Login")).to_be_visible()
    assert page.url.startswith(proxy_url)

    client = Client(proxy_url, auth=("reader1", "open sesame"), verbose=False)
    assert client.predict(handle_file(picture), api_name="/predict")["verdict"] == verdict
    # The one address that the server ever turns to is its own, as Gradio starts.
    assert set(hospital.sockets.read_text().split()) == {f"127.0.0.1:{hospital.port}"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs several loopback addresses")
def test_guessing_passwords_bars_that_address_alone_whatever_it_claims_to_be(proxy_url):
    def sign_in(address, password, claim):
        form = {"username": "reader1", "password": password}
        with httpx.Client(transport=httpx.HTTPTransport(local_address=address)) as http:
            answer = http.post(f"{proxy_url}login", data=form, headers={"X-Forwarded-For": claim})
        return answer.is_success

    for number in range(MAX_WRONG):
        assert sign_in("127.0.0.2", "open sesame", "127.0.0.3")
        assert not sign_in("127.0.0.2", f"guess {number}", f"127.0.1.{number}")
    assert not sign_in("127.0.0.2", "open sesame", "127.0.0.3")
    assert sign_in("127.0.0.3", "open sesame", "127.0.0.2")


def test_a_space_warns_and_limits_each_visitor_and_stopping_deletes_all(
    start_server, open_page, picture
):
    space = start_server(env={"SPACE_ID": "someone/covfuse"})
    page = open_page(space.url)
    expect(page.locator("#space-notice")).to_contain_text("leaves your machine")

    def send(**headers):
        files = {"files": (picture.name, picture.read_bytes())}
        url = f"{space.url}gradio_api/upload"
        return httpx.post(url, files=files, headers=headers, timeout=PATIENCE_S).status_code

    assert [send() for _ in range(VISITOR_MAX_BUSY + 1)] == [200] * VISITOR_MAX_BUSY + [429]
    assert send(**{"X-Forwarded-For": "127.0.0.2"}) == 200
    steps.choose(page, picture)
    expect(page.locator("#scan-error")).to_contain_text("uploads under way")

    assert list(space.temp.rglob(picture.name))
    space.stop()
    assert not list(space.temp.rglob(picture.name))
