"""Each way to install, outside the checkout, in an environment with the app's dependencies only."""

import json
import shutil
import zipfile

import httpx
import pytest

from covfuse.model.bundle.locate import DEFAULT_BUNDLE
from tests.install.environment import ROOT, Environment, run
from tests.ui.steps import read_scan

FOLDERS = ("covfuse", "train", "weights")
FILES = (
    ".gitignore",
    "LICENSE",
    "NOTICE",
    "app.py",
    "pyproject.toml",
    "requirements.txt",
    "run.py",
)


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "a clone"
    for name in FOLDERS:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in FILES:
        shutil.copy(ROOT / name, folder)
    return folder


def environment_at(folder):
    environment = Environment(folder)
    environment.borrow_requirements()
    return environment


def files_under(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix() for path in files}


def test_a_wheel_holds_the_weights_and_serves_the_page(
    clone, tmp_path, start_app, open_page, slice_file, model
):
    environment = environment_at(tmp_path / "environment")
    environment.pip("wheel", "--no-deps", "--wheel-dir", tmp_path, clone)
    wheel = next(tmp_path.glob("*.whl"))
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert packed == {
        *(f"covfuse/{name}" for name in files_under(clone / "covfuse")),
        *(f"covfuse/weights/{name}" for name in files_under(DEFAULT_BUNDLE)),
    }
    shutil.rmtree(clone)
    environment.pip("install", "--no-index", wheel)

    page = open_page(start_app(environment.folder / "bin/covfuse").url)
    assert read_scan(page, slice_file) == model.predict(slice_file).verdict
    assert model.version in page.inner_text("#model-in-use")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_url_gives_the_command(clone, tmp_path, start_app, slice_file, model):
    git = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.org")
    for step in (("init",), ("add", "."), ("commit", "--no-gpg-sign", "--message=All")):
        run(*git, *step, cwd=clone)
    environment = environment_at(tmp_path / "environment")
    environment.pip("install", f"git+{clone.as_uri()}")
    shutil.rmtree(clone)

    command = environment.folder / "bin/covfuse"
    result = json.loads(run(command, "predict", slice_file, "--json", cwd=tmp_path))
    assert result["p_covid"] == pytest.approx(model.predict(slice_file).p_covid, abs=1e-3)
    assert httpx.get(start_app(command).url + "health", trust_env=False).is_success


def test_one_command_sets_a_clone_up_and_starts_the_app(clone, start_app, slice_file):
    environment = environment_at(clone / ".venv")
    app = start_app(environment.python, clone / "run.py")
    assert httpx.get(app.url + "health", trust_env=False).is_success
    assert "Setting up" in app.log.read_text()

    again = run(environment.python, clone / "run.py", "predict", slice_file, "--json")
    assert "verdict" in json.loads(again)
