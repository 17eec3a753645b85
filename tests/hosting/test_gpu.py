import pytest

from covfuse.hosting.gpu import load_for_host, on_zero_gpu


@pytest.mark.parametrize(
    ("value", "is_on"), [("1", True), ("True", True), ("0", False), ("", False)]
)
def test_zero_gpu_is_recognised_however_the_platform_says_so(monkeypatch, value, is_on):
    monkeypatch.setenv("SPACES_ZERO_GPU", value)
    assert on_zero_gpu() is is_on


def test_the_engine_that_is_asked_for_is_used():
    assert load_for_host(None, engine="torch").engine == "torch"
