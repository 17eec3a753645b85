import json

import covfuse
from tests.train.recipes.evidence.tiny import ROOT

NOTEBOOK = ROOT / "notebooks" / "train_and_deploy.ipynb"


def test_the_notebook_goes_from_the_download_to_a_model_and_a_space(
    class_folders, kaggle, hub, tmp_path, monkeypatch, capsys
):
    kaggle.files = {
        path.relative_to(class_folders).as_posix(): path.read_bytes()
        for path in class_folders.rglob("*.png")
    }
    cells = json.loads(NOTEBOOK.read_text("utf-8"))["cells"]
    settings, *steps = ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    (tmp_path / "covfuse-clone").symlink_to(ROOT)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(settings, names)
    names["OPTIONS"] = ["--steps", 2, "--batch-size", 2, "--start-from", ROOT / "weights"]
    for step in steps:
        exec(step, names)

    repo, printed = names["REPO"], capsys.readouterr().out
    assert "Training on " in printed
    assert "The starting model has learnt from soares" in printed
    assert covfuse.load(repo).version == covfuse.load(tmp_path / "bundle").version
    assert (tmp_path / "bundle/split.csv").exists()
    assert "split.csv" not in hub.models[repo].files
    assert hub.spaces[repo].private
    assert hub.spaces[repo].variables["COVFUSE_MODEL"].endswith(repo)
