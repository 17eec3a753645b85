import pytest

from covfuse import InputError
from covfuse.hosting.owner import check_owner_key, owner_key_needed


@pytest.fixture(autouse=True)
def plain_machine(monkeypatch):
    monkeypatch.delenv("SPACE_ID", raising=False)
    monkeypatch.delenv("COVFUSE_OWNER_KEY", raising=False)


def test_ones_own_machine_needs_no_key():
    assert not owner_key_needed()
    check_owner_key("")


@pytest.mark.parametrize("secret", [None, "", " "])
def test_a_space_without_a_key_lets_nobody_in(monkeypatch, secret):
    monkeypatch.setenv("SPACE_ID", "lab/demo")
    if secret is not None:
        monkeypatch.setenv("COVFUSE_OWNER_KEY", secret)
    assert owner_key_needed()
    with pytest.raises(InputError, match="COVFUSE_OWNER_KEY"):
        check_owner_key("")


def test_only_the_key_passes_and_it_may_be_pasted_with_spaces(monkeypatch):
    monkeypatch.setenv("COVFUSE_OWNER_KEY", "right-key")
    assert owner_key_needed()
    check_owner_key(" right-key\n")
    for wrong in ("", "right", "Right-key", "clé"):
        with pytest.raises(InputError, match="Only the owner"):
            check_owner_key(wrong)
