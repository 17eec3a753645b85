import shutil
from types import SimpleNamespace

import pytest
from matplotlib.figure import Figure

from covfuse.model.bundle.locate import DEFAULT_BUNDLE
from train.__main__ import main


@pytest.fixture
def bundle(tmp_path):
    """The built-in model with one plot."""
    folder = tmp_path / "bundle"
    shutil.copytree(DEFAULT_BUNDLE, folder, ignore=shutil.ignore_patterns("plots"))
    (folder / "plots").mkdir()
    Figure((1, 1)).savefig(folder / "plots/roc.png")
    return folder


@pytest.fixture
def train(hub, capsys, caplog):
    """Runs `python -m train ...` in this process, and checks that it shows no token."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert "standIn" not in out + err + caplog.text
        return SimpleNamespace(status=status, out=out, err=err)

    return run
