import os
import sys

import pytest

from covfuse.files import atomic_write


@pytest.mark.parametrize("durable", [False, True])
def test_the_old_file_stays_until_the_new_one_is_whole(tmp_path, durable):
    path = tmp_path / "mask.nii.gz"
    path.write_text("old")
    with atomic_write(path, durable=durable) as draft:
        draft.write_text("new")
        assert draft.name.endswith(".nii.gz")
        assert path.read_text() == "old"
    assert path.read_text() == "new"
    assert list(tmp_path.iterdir()) == [path]


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs fcntl")
def test_macos_flushes_the_drives_cache_for_the_file_and_then_its_name(tmp_path, monkeypatch):
    import fcntl

    path, flushes = tmp_path / "case.zip", []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: flushes.append((command, path.exists())))
    with atomic_write(path, durable=True) as draft:
        draft.write_text("new")
    assert flushes == [(51, False), (51, True)]
