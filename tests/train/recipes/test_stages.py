from pathlib import Path

import pytest

from train.recipes.stages import code_of


@pytest.mark.parametrize(
    ("file", "addition", "is_noticed"),
    [
        ("grey.py", b"\nMAX_SIDE_PX = 99\n", True),
        ("grey.py", b"\n# A comment.\n", False),
        ("finetune.py", b"\nLABEL_DOUBT = 0\n", False),
    ],
    ids=["code that it imports", "a comment", "a later stage's code"],
)
def test_a_stage_notices_changes_to_the_code_that_makes_it(monkeypatch, file, addition, is_noticed):
    module, read = "train.recipes.evidence.backbones.crops", Path.read_bytes
    before = code_of(module)
    monkeypatch.setattr(Path, "read_bytes", lambda p: read(p) + addition * (p.name == file))
    assert (code_of(module) != before) == is_noticed
