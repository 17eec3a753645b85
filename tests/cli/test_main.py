import subprocess
import sys
from pathlib import Path

import covfuse
from covfuse.cli.main import main

ROOT = Path(covfuse.__file__).parents[1]


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "covfuse", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "covfuse.cli.main" in imported
    assert not imported & {"torch", "gradio", "numpy"}
    assert all(word in run.stdout for word in ("predict", "review", "--examples"))


def test_without_a_command_the_app_starts_with_the_options_given(monkeypatch):
    calls = []
    monkeypatch.setattr(
        "covfuse.ui.server.launch.launch", lambda model, **rest: calls.append((model, rest))
    )
    assert main(["--model", "user/repo", "--port", "8123", "--engine", "torch"]) == 0
    ((model, options),) = calls
    assert model == "user/repo"
    assert {k: v for k, v in options.items() if v is not None} == {"port": 8123, "engine": "torch"}
