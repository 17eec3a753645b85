"""The Space's files as the stand-in Hub received them, built and run as Spaces does."""

import os
import shutil
import sys
from pathlib import Path

import httpx
import pytest
import torch
from huggingface_hub import SpaceCard
from playwright.sync_api import expect

from covfuse.model.bundle.locate import DEFAULT_BUNDLE, locate_bundle
from covfuse.scans.phantom import phantom_volume
from tests.hub.server import Reply, Server, route
from tests.install.environment import ROOT, Environment
from tests.scans.files import write_nifti
from tests.ui.review import pages
from tests.ui.steps import read_scan
from train.publish.deploy import Deployment, deploy
from train.publish.push import push_bundle
from train.publish.space import SPACE_CARD

RUNTIME = Path(__file__).with_name("space_runtime.py")
# The Hub shows a Space in a frame. Outside one, Gradio asks other hosts for a title bar, which
# the page's policy blocks and logs.
AS_IF_FRAMED = "window.self = {}"


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """The platform's install step, which sees requirements.txt and no other file."""
    python = os.environ.get("COVFUSE_TEST_SPACE_PYTHON")
    environment = Environment(tmp_path_factory.mktemp("image") / "venv", python or sys.executable)
    if not python:
        environment.borrow_requirements()
    shutil.copy(ROOT / "requirements.txt", environment.folder)
    gradio = f"gradio[oauth,mcp]=={SpaceCard.load(SPACE_CARD).data.sdk_version}"
    platform = [gradio, "spaces", *(["torch<=2.11.0"] if python else [])]
    environment.pip("install", "--no-compile", "-r", "requirements.txt", *platform)
    return environment


@pytest.fixture
def boot(hub, image, start_app, tmp_path_factory, monkeypatch):
    """Starts lab/demo on an empty disk, with its own variables and secrets."""

    def start(**hardware):
        space, disk = hub.spaces["lab/demo"], tmp_path_factory.mktemp("disk")
        assert space.files["requirements.txt"] == (image.folder / "requirements.txt").read_bytes()
        for name, content in space.files.items():
            (disk / "app" / name).parent.mkdir(parents=True, exist_ok=True)
            (disk / "app" / name).write_bytes(content)
        monkeypatch.delenv("HF_TOKEN", raising=False)
        homes = ("HOME", "HF_HOME", "HF_HUB_CACHE", "HF_XET_CACHE", "XDG_CACHE_HOME")
        env = {name: disk / name for name in homes} | space.variables | space.secrets | hardware
        env |= {"SYSTEM": "spaces", "SPACE_ID": "lab/demo", "GRADIO_SSR_MODE": "true"}
        return start_app(image.python, RUNTIME, cwd=disk / "app", env=env)

    return start


@pytest.fixture
def visit(open_page):
    def open_(url):
        page = open_page("about:blank")
        page.add_init_script(AS_IF_FRAMED)
        page.goto(url)
        return page

    return open_


def test_acknowledged_reads_come_back_after_the_disk_is_wiped(hub, boot, visit, slice_file, model):
    deploy(Deployment("lab/demo", locate_bundle(DEFAULT_BUNDLE), public=True), print)
    owner_key = hub.spaces["lab/demo"].secrets["COVFUSE_OWNER_KEY"]
    space = boot()

    visitor = visit(space.url)
    expect(visitor.locator("#space-notice")).to_be_visible()
    assert read_scan(visitor, slice_file) == model.predict(slice_file).verdict
    for action in ("sessions", "imports"):
        refused = httpx.post(f"{space.url}covfuse/review/{action}", trust_env=False)
        assert refused.status_code == 403
    assert not any("reviews/" in path for path in hub.buckets["lab/demo-reviews"].files)

    phantom_volume(slices=3)[1].picture().save(slice_file.with_name("other.png"))
    owner = visit(space.url + "#review")
    (link,) = pages.make_session(owner, slice_file.parent, ["Reader 1"], owner_key=owner_key)
    reader = visit(link)
    pages.lock_blinded(reader, 4, 80)
    pages.lock_final(reader, 4, 80)
    half_read = pages.lock_blinded(reader, 2, 20)
    space.kill()
    for page in (visitor, owner, reader):
        page.close()

    restarted = boot()
    reader = visit(link.replace(space.url, restarted.url))
    pages.expect_progress(reader, 1, 2)
    assert pages.wait_for_case(reader, "after") == half_read
    pages.lock_final(reader, 2, 20)
    pages.expect_progress(reader, 2, 2)


class Scheduler(Server):
    """ZeroGPU's side of the `spaces` package."""

    @route("POST", "/(?:startup-report|allow|release)")
    def accept(self, request):
        return {}

    @route("POST", "/schedule")
    def schedule(self, request):
        return {"idle": True, "nvidiaIndex": 0, "nvidiaUUID": "GPU-0", "allowToken": "loan"}


@pytest.fixture
def scheduler():
    server = Scheduler()
    yield server
    server.close()


@pytest.mark.skipif(not torch.version.cuda, reason="on ZeroGPU, `spaces` needs a CUDA build")
def test_zero_gpu_with_a_model_repo_and_no_storage(
    hub, boot, scheduler, visit, slice_file, tmp_path, model
):
    push_bundle(DEFAULT_BUNDLE, "lab/model")
    deploy(Deployment("lab/demo", locate_bundle("lab/model"), reviews=False), print)
    space = boot(SPACES_ZERO_GPU="true", SPACES_ZERO_DEVICE_API_URL=scheduler.url)
    assert scheduler.count("/startup-report") == 1

    page = visit(space.url)
    expect(page.locator("#model-in-use")).to_contain_text("lab/model")
    expect(page.locator("#model-in-use")).to_contain_text(hub.models["lab/model"].head[:7])
    assert read_scan(page, slice_file) == model.predict(slice_file).verdict
    assert scheduler.count("/schedule") == 0

    volume = tmp_path / "chest.nii.gz"
    write_nifti(volume, [each.scan for each in phantom_volume(diseased=True, slices=40)])
    verdict = model.predict_series(volume)[0].verdict
    assert read_scan(visit(space.url), volume) == verdict
    assert scheduler.count("/allow") == 1
    assert "No GPU" not in space.log.read_text()

    scheduler.intercept("/schedule", lambda: Reply(429, {"left": 0, "wait": 3600}))
    assert read_scan(visit(space.url), volume) == verdict
    assert "No GPU" in space.log.read_text()

    review = visit(space.url + "#review")
    expect(review.get_by_text("Its disk is wiped at every restart")).to_be_visible()
