"""What run.py decides. test_install.py runs it for real."""

import os
import shutil

import pytest

import run


@pytest.fixture
def installs(tmp_path, monkeypatch):
    """The arguments of each `pip install`, on Linux with no GPU and pip as it comes."""
    for name in ("requirements.txt", "pyproject.toml"):
        shutil.copy(run.ROOT / name, tmp_path)
    for name in [name for name in os.environ if name.startswith(("PIP_", "COVFUSE_TORCH"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(run.platform, "system", lambda: "Linux")
    monkeypatch.setattr(run, "ROOT", tmp_path)
    monkeypatch.setattr(run, "ENVIRONMENT", tmp_path)
    monkeypatch.setattr(run, "PYTHON", run.Path(run.sys.executable))
    monkeypatch.setattr(run, "python", lambda *arguments: 0)
    calls = []
    monkeypatch.setattr(run, "pip_install", lambda *arguments: calls.append(arguments) or 0)
    return calls


def test_without_a_gpu_torch_comes_from_the_cpu_index_first(installs, tmp_path):
    run.set_up("dev")
    *_, torch, project = installs
    assert f"--index-url={run.CPU_TORCH_INDEX}" in torch
    assert [each.split(">")[0] for each in torch[-2:]] == ["torch", "torchvision"]
    assert project == ("--editable", f"{tmp_path}[dev]")


def test_a_gpu_gets_the_usual_build(installs, tmp_path):
    (tmp_path / "nvidia-smi").touch(0o755)
    assert run.torch_index() is None


def test_windows_gets_the_cuda_build_only_with_a_gpu(installs, tmp_path, monkeypatch):
    monkeypatch.setattr(run.platform, "system", lambda: "Windows")
    assert run.torch_index() is None
    (tmp_path / "nvidia-smi").touch(0o755)
    assert run.torch_index() == run.CUDA_TORCH_INDEX


def test_pips_own_index_is_respected_unless_one_is_named_for_torch(installs, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", "file:///mirror")
    assert run.torch_index() is None
    monkeypatch.setenv("COVFUSE_TORCH_INDEX", "file:///torch")
    assert run.torch_index() == "file:///torch"


def test_set_up_goes_on_when_the_cpu_index_does_not_answer(installs, monkeypatch, capsys):
    monkeypatch.setattr(run, "pip_install", lambda *arguments: int("--editable" not in arguments))
    run.set_up(None)
    assert "usual build" in capsys.readouterr().err


def test_set_up_is_repeated_only_after_a_failure_or_a_change(installs, monkeypatch, tmp_path):
    with monkeypatch.context() as offline, pytest.raises(SystemExit, match="set-up failed"):
        offline.setattr(run, "pip_install", lambda *arguments: 1)
        run.set_up(None)
    run.set_up(None)
    assert len(installs) == 3
    run.set_up(None)
    assert len(installs) == 3
    with (tmp_path / "requirements.txt").open("a") as requirements:
        requirements.write("another\n")
    run.set_up(None)
    assert len(installs) == 6
