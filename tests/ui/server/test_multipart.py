import asyncio
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from fastapi import Request
from hypothesis import example, given, settings
from hypothesis import strategies as st

from covfuse import InputError
from covfuse.ui.server import multipart


def receive(folder, files, fields=None, chunk=65536, cut=None, headers=None, pause_s=0):
    form = httpx.Request("POST", "/", data=fields, files=[("files", file) for file in files])
    body = form.read()[:cut]
    chunks = [body[start : start + chunk] for start in range(0, len(body), chunk)]

    async def next_message():
        await asyncio.sleep(pause_s)
        return {"type": "http.request", "body": chunks.pop(0), "more_body": bool(chunks)}

    sent = {"content-type": form.headers["content-type"]} | (headers or {})
    scope = {"type": "http", "headers": [(k.encode(), v.encode()) for k, v in sent.items()]}
    # On another thread, because Playwright may be running a loop on this one.
    with ThreadPoolExecutor(1) as thread:
        receiving = multipart.receive_files(Request(scope, next_message), folder)
        return thread.submit(asyncio.run, receiving).result()


def test_files_keep_their_folders_however_the_body_is_chunked(tmp_path):
    got = receive(tmp_path, [("CD/Série 1/-1.dcm", b"one\r\n--"), ("b", b"")], {"n": "肺"}, chunk=3)
    assert got.files == [tmp_path / "CD" / "Série 1" / "-1.dcm", tmp_path / "b"]
    assert [path.read_bytes() for path in got.files] == [b"one\r\n--", b""]
    assert got.fields == {"n": "肺"}


NAMES = st.lists(st.sampled_from(["a", "..", ".", "/", "\\", "C:", "é" * 150, " ", "\0"]))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(NAMES.map("".join).filter(bool), min_size=1, max_size=5))
@example(["a", "a/b", "a"])
def test_no_name_loses_a_file_or_leaves_the_folder(names):
    with tempfile.TemporaryDirectory() as folder:
        got = receive(Path(folder), [(name, b"%d" % n) for n, name in enumerate(names)])
        assert [int(path.read_bytes()) for path in got.files] == list(range(len(names)))
        assert all(Path(folder).resolve() in path.resolve().parents for path in got.files)


def test_a_cut_off_body_is_not_taken_for_a_whole_one(tmp_path):
    with pytest.raises(InputError, match="cut off"):
        receive(tmp_path, [("a", bytes(500))], cut=400)


@pytest.mark.parametrize(("chunk", "pause_s"), [(65536, 60), (1, 0.02)], ids=["silent", "trickle"])
def test_an_upload_that_stalls_is_given_up(tmp_path, monkeypatch, chunk, pause_s):
    monkeypatch.setattr(multipart, "STALL_S", 0.2)
    with pytest.raises(InputError, match="stalled"):
        receive(tmp_path, [("a", bytes(500))], chunk=chunk, pause_s=pause_s)


def test_an_upload_declared_too_large_is_refused_unread(tmp_path):
    with pytest.raises(InputError, match="over 4 GB"):
        receive(tmp_path, [("a", b"1")], headers={"content-length": str(5 * 2**30)})
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_UPLOAD_BYTES", "MAX_FIELD_BYTES"])
def test_limits_hold_while_streaming(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(multipart, limit, 2)
    with pytest.raises(InputError, match="over"):
        receive(tmp_path, [("a", b"1"), ("b", b"2")], {"note": "long"})
