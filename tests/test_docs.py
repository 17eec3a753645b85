"""Every Python example in the README and the docs runs, on phantoms."""

import re
from contextlib import ExitStack
from pathlib import Path

import pytest

from covfuse.scans.phantom import phantom_slice
from covfuse.ui.server.launch import serve
from tests.scans.files import chest, write_dicom, write_series, write_zip
from tests.ui.running import free_port

ROOT = Path(__file__).parents[1]
APP_URL = "http://127.0.0.1:7860"


def examples(page):
    """Each is padded to its own line, so that a traceback points into the page."""
    text = page.read_text(encoding="utf-8")
    blocks = re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return ["\n" * text.count("\n", 0, block.start(1)) + block[1] for block in blocks]


PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if examples(page)]


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """With the files that the examples name."""
    phantom = phantom_slice(diseased=True)
    phantom.picture().save(tmp_path / "slice.png")
    write_dicom(tmp_path / "slice.dcm", phantom.scan.pixels)
    files = write_series(tmp_path / "study", chest(slices=8, size=256, diseased=True))
    write_zip(tmp_path / "study.zip", {file.name: file for file in files})
    monkeypatch.setenv("COVFUSE_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)


def test_the_pages_with_examples_are_found():
    assert {"README.md", "api.md", "http-api.md", "reports.md"} <= {page.name for page in PAGES}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_one_after_another(page, readers_folder, model):
    names = {}
    with ExitStack() as stack:
        for code in examples(page):
            if APP_URL in code:
                code = code.replace(APP_URL, stack.enter_context(serve(model, port=free_port())))
            exec(compile(code, page, "exec"), names)
