import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest
from PIL import Image

from covfuse.scans import series as series_module
from covfuse.scans import workers
from covfuse.scans.discovery import inventory
from covfuse.scans.discovery.inventory import inspect_all
from covfuse.scans.entry import Unreadable
from covfuse.scans.formats.decode import decode
from covfuse.scans.upload import read_upload
from tests.scans.files import assert_holds, chest, write_series

SCRIPT_WITHOUT_A_MAIN_GUARD = """
import os, sys
from covfuse.scans import workers
from covfuse.scans.upload import read_upload
print("started", flush=True)
(series,) = read_upload(sys.argv[1]).series
print(len(list(series.slices())))
print(workers.call(eval, "{'torch', 'gradio'} & set(__import__('sys').modules)"))
if hasattr(os, "fork"):
    own = workers.call(os.getpid)
    if not os.fork():
        os._exit(workers.call(os.getppid) != os.getpid())
    assert os.wait()[1] == 0 and workers.call(os.getpid) == own
"""
WHO_IMPORTS_PARSERS = """
import sys
import covfuse.cli.predict
from covfuse.scans import workers
from covfuse.scans.upload import read_upload
PARSERS = "{'pydicom', 'nibabel'} & set(__import__('sys').modules)"
for path in sys.argv[1:]:
    read_upload(path).series[0].read(0)
    print(eval(PARSERS), workers.call(eval, PARSERS))
"""


def decode_or_crash(frame):
    return os.abort() if frame.order == 5 else decode(frame)


def inspect_or_crash(entries):
    if any(entry.path.name == "IM0" for entry in entries):
        os.abort()
    return inspect_all(entries)


def test_a_slice_that_crashes_the_decoder_is_the_only_loss(tmp_path, monkeypatch):
    write_series(tmp_path, chest())
    monkeypatch.setattr(series_module, "decode", decode_or_crash)
    scans = list(read_upload(tmp_path).series[0].slices())
    assert [index for index, scan in enumerate(scans) if scan.ruled_out] == [4]
    assert "crashed" in scans[4].ruled_out
    assert scans[4].pixels.shape == scans[3].pixels.shape


def test_a_header_that_crashes_the_parser_is_the_only_loss(tmp_path, monkeypatch):
    write_series(tmp_path, chest())
    monkeypatch.setattr(inventory, "inspect_all", inspect_or_crash)
    upload = read_upload(tmp_path)
    assert_holds(upload.series[0], chest()[1:])
    assert "IM0 is damaged: it crashed" in upload.skipped[0].reason


def killed_at_first(marker):
    if marker.exists():
        return "answered"
    marker.touch()
    return os.kill(os.getpid(), signal.SIGKILL)


def killed():
    os.kill(os.getpid(), signal.SIGKILL)


def wait_for(release, started):
    started.touch()
    while not release.exists():
        time.sleep(0.01)


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_worker_killed_from_outside_is_not_blamed_on_the_file(tmp_path):
    assert workers.call(killed_at_first, tmp_path / "marker") == "answered"
    with pytest.raises(Unreadable, match="killed twice") as error:
        workers.call(killed)
    assert "damaged" not in error.value.cause


def test_unpacking_large_files_leaves_workers_for_a_slice(tmp_path):
    crowd, release = workers.MAX_WORKERS, tmp_path / "release"
    with ThreadPoolExecutor(crowd + 1) as threads:
        try:
            for n in range(crowd):
                threads.submit(workers.call, wait_for, release, tmp_path / str(n), is_long=True)
            while len(list(tmp_path.iterdir())) < workers.LONG_WORKERS:
                time.sleep(0.01)
            assert threads.submit(workers.call, abs, -3).result(30) == 3
            assert len(list(tmp_path.iterdir())) == workers.LONG_WORKERS
        finally:
            release.touch()


def test_a_stalled_decoder_is_stopped():
    with pytest.raises(Unreadable, match="stalled"):
        workers.call(time.sleep, 600, timeout_s=1)


def test_what_a_decoder_prints_does_not_garble_its_answer(capfd):
    assert workers.call(os.write, 1, b"noise") == 5
    assert capfd.readouterr() == ("", "")


def test_a_worker_that_died_while_idle_is_replaced():
    workers.call(os.getpid)
    workers._pool.idle[-1].kill()
    workers._pool.idle[-1].wait()
    assert workers.call(abs, -3) == 3


def test_a_worker_that_cannot_start_is_not_blamed_on_the_file(monkeypatch):
    workers._pool.stop()
    monkeypatch.setattr(workers, "_START", "import not_installed")
    with pytest.raises(RuntimeError, match="could not start"):
        workers.call(os.getpid)


def test_a_worker_that_was_warmed_up_has_its_parsers_before_the_first_file():
    workers._pool.stop()
    workers.warm_up()
    assert workers.call(eval, "{'pydicom', 'nibabel'} <= set(__import__('sys').modules)")


def test_callers_on_many_threads_get_their_own_answers():
    with ThreadPoolExecutor(20) as threads:
        assert list(threads.map(lambda n: workers.call(str, n), range(200))) == [
            *map(str, range(200))
        ]
    assert len(workers._pool.idle) <= workers.MAX_WORKERS + workers.LONG_WORKERS


def test_work_runs_only_a_few_items_ahead():
    items = count()
    results = workers.map_ahead(str, items, ahead=3)
    assert list(islice(results, 2)) == ["0", "1"]
    results.close()
    assert next(items) == 5


def test_a_plain_script_runs_once_and_its_workers_stay_light(tmp_path):
    write_series(tmp_path / "study", chest())
    (tmp_path / "script.py").write_text(SCRIPT_WITHOUT_A_MAIN_GUARD)
    run = subprocess.run(
        [sys.executable, "script.py", "study"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (run.stdout.split(), run.stderr) == (["started", "12", "set()"], "")


def test_only_a_worker_that_meets_dicom_imports_its_parser(tmp_path):
    Image.new("L", (80, 80)).save(tmp_path / "a.png")
    write_series(tmp_path / "study", chest())
    command = [sys.executable, "-c", WHO_IMPORTS_PARSERS, tmp_path / "a.png", tmp_path / "study"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    run = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert run.stdout.splitlines() == ["set() set()", "set() {'pydicom'}"]
