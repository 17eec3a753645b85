import pytest

from covfuse import InputError
from covfuse.ui.server.sign_in import read_users


def test_a_file_as_notepad_saves_it(tmp_path):
    path = tmp_path / "users.txt"
    path.write_text("# staff\r\nreader1: pass:word \r\n\r\nlead:é", encoding="utf-8-sig")
    assert read_users(path) == {"reader1": "pass:word", "lead": "é"}


@pytest.mark.parametrize("text", ["", "hunter2", "name:", "a:hunter2\na:other"])
def test_a_faulty_list_stops_the_server_without_showing_a_password(monkeypatch, text):
    monkeypatch.setenv("COVFUSE_USERS", text)
    with pytest.raises(InputError, match="COVFUSE_USERS") as raised:
        read_users(None)
    assert "hunter2" not in str(raised.value)
