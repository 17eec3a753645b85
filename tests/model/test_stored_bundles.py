"""Any change to the code that moves a stored bundle's answers fails here."""

import json

import pytest

from covfuse.model.bundle.locate import DEFAULT_BUNDLE
from tests.model.answers import STORED, answers


def leaves(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, each in items for k, v in leaves(each, f"{path}/{key}").items()}


@pytest.mark.parametrize(
    ("bundle", "pinned"),
    [(STORED / "format-1", "format-1.json"), (DEFAULT_BUNDLE, "built-in.json")],
    ids=["format 1", "built-in"],
)
def test_a_bundle_keeps_its_version_and_its_answers(bundle, pinned):
    expected = json.loads((STORED / pinned).read_text())
    # CPUs round differently, which can move one pixel across a mask's edge.
    assert leaves(answers(bundle)) == pytest.approx(leaves(expected), abs=1e-3)
