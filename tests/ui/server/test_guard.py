"""Whose uploads are whose, on a server with sign-in."""

import os
import tempfile

import httpx
import pytest
from playwright.sync_api import expect

from covfuse.ui.server.launch import serve
from tests.ui import steps
from tests.ui.running import free_port
from tests.ui.scripted import ScriptedModel

USERS = {"alice": "one", "carol": "two"}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COVFUSE_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        model = ScriptedModel(tmp_path_factory.mktemp("bundle"))
        with serve(model, port=free_port(), users=USERS) as address:
            yield address


def is_on_disk(path):
    return any(path.name in names for _, _, names in os.walk(tempfile.gettempdir()))


def signed_in(url, name):
    http = httpx.Client(base_url=url)
    http.post("login", data={"username": name, "password": USERS[name]})
    return http


def test_signing_out_deletes_the_scans_and_the_next_user_gets_none_from_an_old_tab(
    url, open_page, picture, tmp_path
):
    (path := tmp_path / "of alice.png").write_bytes(picture.read_bytes())
    old_tab = open_page(url)
    steps.sign_in(old_tab, "alice", "one")
    expect(old_tab.locator("#account")).to_have_text("Signed in as alice")
    steps.read_scan(old_tab, path)
    assert is_on_disk(path)

    new_tab = old_tab.context.new_page()
    new_tab.goto(url)
    new_tab.get_by_role("link", name="Sign out").click()
    steps.sign_in(new_tab, "carol", "two")
    expect(new_tab.locator("#account")).to_have_text("Signed in as carol")
    assert not is_on_disk(path)

    old_tab.evaluate("dispatchEvent(new Event('focus'))")
    expect(old_tab.locator("#scan-error")).to_contain_text("no longer here")
    expect(old_tab.locator("#account")).to_have_text("Signed in as carol")
    expect(steps.canvas(old_tab)).to_be_hidden()


def test_a_key_opens_nothing_for_another_account_and_outlasts_a_sign_out_elsewhere(url, picture):
    alice, elsewhere, carol = (signed_in(url, name) for name in ("alice", "alice", "carol"))
    key = {"X-Worklist-Key": alice.post("covfuse/reading/worklists").json()["key"]}
    alice.post("covfuse/reading/uploads?name=a", files={"files": picture.read_bytes()}, headers=key)
    pixels = "covfuse/reading/scans/1/pixels/0"
    assert carol.get(pixels, headers=key).status_code == 410
    elsewhere.get("logout?all_session=false")
    assert alice.get("logout", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert alice.get(pixels, headers=key).status_code == 200


def test_only_its_sender_can_score_a_file_sent_to_predict(url, picture):
    alice, carol = signed_in(url, "alice"), signed_in(url, "carol")
    (path,) = alice.post("gradio_api/upload", files={"files": picture.read_bytes()}).json()
    assert "event: error" in steps.call_predict(carol, path)
    assert '"verdict": "COVID"' in steps.call_predict(alice, path)
