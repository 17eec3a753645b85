import socket

import pytest
from huggingface_hub import constants

from covfuse import ModelError
from covfuse.model.bundle import hub_download
from covfuse.model.bundle.locate import DEFAULT_BUNDLE, locate_bundle
from tests.hub.accounts import REVOKED_TOKEN
from tests.hub.repos import Repo

FIRST = {"bundle.json": b"first", "model.safetensors": b"1", "plots/roc.png": b"roc"}
SECOND = {"bundle.json": b"second", "model.safetensors": b"2"}


@pytest.fixture(autouse=True)
def repo(hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hub.models["lab/model"] = Repo(private=True)
    hub.models["lab/model"].commit(FIRST | {"pytorch_model.bin": b"pickle", "code.py": b""})
    return hub.models["lab/model"]


def contents(location):
    files = (path for path in location.folder.rglob("*") if path.is_file())
    return {path.relative_to(location.folder).as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize("variable", [None, "", " "])
def test_the_default_is_built_in_and_asks_no_server(hub, monkeypatch, variable):
    if variable is not None:
        monkeypatch.setenv("COVFUSE_MODEL", variable)
    location = locate_bundle(None)
    assert (location.folder, location.origin) == (DEFAULT_BUNDLE, "built-in")
    assert hub.requests == []


def test_a_folder_wins_over_a_repo_of_the_same_name(hub, tmp_path):
    (tmp_path / "lab/model").mkdir(parents=True)
    assert locate_bundle("lab/model").folder == tmp_path / "lab/model"
    assert hub.requests == []
    assert contents(locate_bundle("hf://lab/model")) == FIRST


@pytest.mark.parametrize("source", ["runs/bset", "./lab/model", "model", "a/b/c", "runs/file", ""])
def test_a_mistyped_folder_is_not_looked_for_on_the_hub(hub, tmp_path, source):
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs/file").touch()
    with pytest.raises(ModelError, match="is not a folder"):
        locate_bundle(source)
    assert hub.requests == []


@pytest.mark.parametrize("source", [None, "."])
def test_a_revision_is_never_ignored(source):
    with pytest.raises(ModelError, match="needs a model on the Hub"):
        locate_bundle(source, "v2")


@pytest.mark.parametrize("source", ["lab/model", "https://huggingface.co/lab/model/"])
def test_a_hub_id_gives_the_bundle_alone_and_its_commit(repo, source):
    location = locate_bundle(source)
    assert (location.origin, location.revision) == ("lab/model", repo.head)
    assert contents(location) == FIRST


def test_a_revision_pins_the_files_and_no_revision_follows_the_repo(repo):
    first = locate_bundle("lab/model").revision
    repo.commit(SECOND)
    assert contents(locate_bundle("lab/model")) == SECOND
    assert contents(locate_bundle("lab/model", first)) == FIRST


def test_the_environment_names_the_model_unless_the_caller_does(repo, monkeypatch):
    monkeypatch.setenv("COVFUSE_MODEL", "lab/model")
    monkeypatch.setenv("COVFUSE_REVISION", repo.head)
    repo.commit(SECOND)
    assert contents(locate_bundle(None)) == FIRST
    assert contents(locate_bundle("lab/model")) == SECOND


def test_a_cached_model_is_not_downloaded_again(hub):
    locate_bundle("lab/model")
    hub.requests.clear()
    locate_bundle("lab/model")
    assert hub.count("/resolve/") == 0


@pytest.fixture(params=["down", "silent", "offline", 429, 503])
def lose_the_hub(request, hub, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:

        def lose():
            if request.param == "down":
                hub.close()
            elif request.param == "silent":
                address = f"http://127.0.0.1:{silent.getsockname()[1]}"
                monkeypatch.setattr(constants, "ENDPOINT", address)
                monkeypatch.setattr(hub_download, "ANSWER_TIMEOUT_S", 0.1)
            elif request.param == "offline":
                monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
            else:
                hub.fail("", request.param, times=100)

        yield lose


def test_a_cached_model_works_without_the_hub_and_says_so(lose_the_hub, caplog):
    online = locate_bundle("lab/model")
    lose_the_hub()
    assert locate_bundle("lab/model") == online
    assert f"as cached, {online.revision}" in caplog.text


def test_an_uncached_model_without_the_hub_is_an_error(lose_the_hub):
    lose_the_hub()
    with pytest.raises(ModelError, match=r"lab/model.*(reached|HF_HUB_OFFLINE|503)"):
        locate_bundle("lab/model")


def test_a_broken_download_is_an_error_and_is_not_taken_for_a_cached_model(hub, waits):
    hub.hang_up("GET .*safetensors", times=100)
    with pytest.raises(ModelError, match="connection broke"):
        locate_bundle("lab/model")
    hub.hang_up("/api/", times=100)
    with pytest.raises(ModelError, match="can't be reached"):
        locate_bundle("lab/model")
    hub.recover()
    assert contents(locate_bundle("lab/model")) == FIRST


def test_a_rejected_token_is_an_error_even_with_a_cached_copy(monkeypatch):
    locate_bundle("lab/model")
    monkeypatch.setenv("HF_TOKEN", REVOKED_TOKEN)
    with pytest.raises(ModelError, match="rejected the token") as caught:
        locate_bundle("lab/model")
    assert REVOKED_TOKEN not in str(caught.value)


def test_a_private_repo_needs_a_token_and_a_public_one_does_not(repo, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(ModelError, match=r"does not exist, or it is private.*hf auth login"):
        locate_bundle("lab/model")
    repo.private = False
    assert contents(locate_bundle("lab/model")) == FIRST


def test_a_missing_repo_or_revision_is_named():
    with pytest.raises(ModelError, match=r"lab/other.*does not exist"):
        locate_bundle("lab/other")
    with pytest.raises(ModelError, match=r"lab/model at v9.*no such branch, tag or commit"):
        locate_bundle("lab/model", "v9")


def test_another_kind_of_model_is_refused_before_it_downloads(hub, repo):
    repo.commit({"config.json": b"{}", "model.safetensors": b"large"})
    with pytest.raises(ModelError, match=r"not a covfuse model: it has no bundle\.json"):
        locate_bundle("lab/model")
    assert hub.count("/resolve/") == 0


def test_loading_sends_no_telemetry(hub):
    locate_bundle("lab/model")
    assert hub.count("telemetry|agent") == 0
    assert not any("torch/" in request.headers["User-Agent"] for request in hub.requests)
