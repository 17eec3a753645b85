import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from covfuse.hosting import storage
from covfuse.hosting.storage import StorageError, mirror_reviews
from tests.hub.accounts import READ_TOKEN, REVOKED_TOKEN
from tests.hub.buckets import Bucket

BUCKET = "lab/demo-reviews"
DATABASE = "study/session.sqlite"
IMAGE = "study/cases/1.zip"
PIXELS = np.random.default_rng(0).bytes(300_000)


@pytest.fixture
def bucket(hub, monkeypatch):
    monkeypatch.setenv("SPACE_ID", "lab/demo")
    monkeypatch.setenv("COVFUSE_REVIEW_BUCKET", BUCKET)
    monkeypatch.setattr(storage, "UPLOAD_INTERVAL_S", 0)
    return hub.buckets.setdefault(BUCKET, Bucket(private=True))


@pytest.fixture
def disk(tmp_path):
    return tmp_path / "disk"


def write_image(disk, name=IMAGE):
    (disk / name).parent.mkdir(parents=True, exist_ok=True)
    (disk / name).write_bytes(PIXELS)


def add_read(disk, score):
    (disk / DATABASE).parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(disk / DATABASE, timeout=60)) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS reads (score)")
        database.execute("INSERT INTO reads VALUES (?)", (score,))


def reads(disk):
    with closing(sqlite3.connect(disk / DATABASE)) as database:
        return sorted(score for (score,) in database.execute("SELECT score FROM reads"))


def restart(disk):
    shutil.rmtree(disk)
    return mirror_reviews(disk)


def stored(bucket):
    return {path.removeprefix("reviews/") for path in bucket.files if path.startswith("reviews/")}


def test_off_a_space_nothing_is_mirrored(hub, bucket, disk, monkeypatch):
    monkeypatch.delenv("SPACE_ID")
    assert mirror_reviews(disk) is None
    assert hub.requests == []


def test_a_space_without_a_bucket_says_why_it_has_no_sessions(bucket, disk, monkeypatch):
    monkeypatch.delenv("COVFUSE_REVIEW_BUCKET")
    with pytest.raises(StorageError, match=r"no review sessions.*wiped at every restart"):
        mirror_reviews(disk)


def test_a_public_bucket_is_never_written_to(bucket, disk):
    bucket.private = False
    with pytest.raises(StorageError, match="must be private"):
        mirror_reviews(disk)
    assert bucket.files == {}


@pytest.mark.parametrize("token", [READ_TOKEN, REVOKED_TOKEN, ""])
def test_a_token_that_cannot_write_is_found_at_start(bucket, disk, monkeypatch, token):
    monkeypatch.setenv("HF_TOKEN", token)
    with pytest.raises(StorageError, match="no review sessions") as caught:
        mirror_reviews(disk)
    assert "hf_" not in str(caught.value)


def test_reads_and_cases_come_back_after_each_wipe(bucket, disk):
    mirror = mirror_reviews(disk)
    write_image(disk)
    for score in range(3):
        add_read(disk, score)
        mirror.sync()
        mirror = restart(disk)
    assert reads(disk) == [0, 1, 2]
    assert (disk / IMAGE).read_bytes() == PIXELS


def test_only_what_changed_goes_up_and_images_go_first(hub, bucket, disk):
    def uploaded():
        batches = [request for request in hub.requests if request.path.endswith("/batch")]
        hub.requests.clear()
        return [[change["path"] for change in batch.json_lines()] for batch in batches]

    mirror = mirror_reviews(disk)
    uploaded()
    add_read(disk, 1)
    write_image(disk)
    mirror.sync()
    assert uploaded() == [[f"reviews/{IMAGE}"], [f"reviews/{DATABASE}"]]
    mirror.sync()
    assert uploaded() == []
    mirror = restart(disk)
    uploaded()
    mirror.sync()
    assert uploaded() == []
    add_read(disk, 2)
    mirror.sync()
    assert hub.count(" /api/") <= 4
    assert uploaded() == [[f"reviews/{DATABASE}"]]


def test_unfinished_files_stay_off_the_bucket(bucket, disk):
    mirror = mirror_reviews(disk)
    for name in (IMAGE, ".upload/scan.dcm", "study/cases/.2.zip", "study/3.tmp"):
        write_image(disk, name)
    mirror.sync()
    assert stored(bucket) == {IMAGE}


def test_a_deleted_session_leaves_the_bucket(bucket, disk):
    mirror = mirror_reviews(disk)
    write_image(disk)
    add_read(disk, 1)
    mirror.sync()
    mirror = restart(disk)
    shutil.rmtree(disk / "study")
    mirror.sync()
    assert stored(bucket) == set()


def test_a_write_ahead_log_is_included_and_an_open_transaction_is_not(bucket, disk):
    mirror = mirror_reviews(disk)
    add_read(disk, 1)
    with closing(sqlite3.connect(disk / DATABASE)) as database:
        database.execute("PRAGMA journal_mode=WAL")
        database.execute("INSERT INTO reads VALUES (2)")
        database.commit()
        database.execute("INSERT INTO reads VALUES (3)")
        mirror.sync()
    restart(disk)
    assert reads(disk) == [1, 2]


def test_twenty_readers_share_uploads_and_lose_nothing(hub, bucket, disk):
    mirror = mirror_reviews(disk)
    all_written = threading.Barrier(21)
    hub.requests.clear()
    hub.intercept("/batch", lambda: all_written.wait(120))

    def lock_a_read(score):
        add_read(disk, score)
        all_written.wait(120)
        mirror.sync()

    add_read(disk, 20)
    with ThreadPoolExecutor(21) as readers:
        first = readers.submit(mirror.sync)
        while not (hub.count("/batch") or first.done()):
            threading.Event().wait(0.01)
        list(readers.map(lock_a_read, range(20)))
    assert hub.count("/batch") <= 3
    restart(disk)
    assert reads(disk) == list(range(21))


def test_uploads_are_spaced_out(bucket, disk, monkeypatch, waits):
    monkeypatch.setattr(storage, "UPLOAD_INTERVAL_S", 600)
    mirror = mirror_reviews(disk)
    mirror.sync()
    mirror.sync()
    assert waits[0] == 0
    assert 300 < waits[1] <= 600


def test_a_rate_limit_is_waited_out(hub, bucket, disk, waits):
    mirror = mirror_reviews(disk)
    hub.fail("/batch", 429, headers={"RateLimit": '"api";r=0;t=40'})
    add_read(disk, 1)
    mirror.sync()
    assert max(waits) >= 40
    restart(disk)
    assert reads(disk) == [1]


def test_an_outage_is_reported_and_the_next_sync_catches_up(hub, bucket, disk, waits):
    mirror = mirror_reviews(disk)
    add_read(disk, 1)
    hub.hang_up("/batch", times=100)
    with pytest.raises(StorageError, match=r"not saved.*can't be reached"):
        mirror.sync()
    hub.recover()
    mirror.sync()
    restart(disk)
    assert reads(disk) == [1]


def test_images_of_a_half_stored_session_are_removed_with_it(hub, bucket, disk):
    mirror = mirror_reviews(disk)
    write_image(disk)
    add_read(disk, 1)
    hub.intercept("/batch", lambda: hub.fail("/batch", 403))
    with pytest.raises(StorageError):
        mirror.sync()
    assert stored(bucket) == {IMAGE}
    shutil.rmtree(disk / "study")
    mirror.sync()
    assert stored(bucket) == set()


def test_a_replaced_server_neither_acknowledges_nor_overwrites(bucket, disk, tmp_path):
    old = mirror_reviews(disk)
    add_read(disk, 1)
    old.sync()
    new_disk = tmp_path / "new"
    new = mirror_reviews(new_disk)
    add_read(new_disk, 2)
    new.sync()
    add_read(disk, 3)
    with pytest.raises(StorageError, match="restarting"):
        old.sync()
    restart(new_disk)
    assert reads(new_disk) == [1, 2]


def test_a_read_is_not_acknowledged_if_the_server_is_replaced_meanwhile(
    hub, bucket, disk, tmp_path
):
    old = mirror_reviews(disk)
    add_read(disk, 1)
    hub.intercept("/batch", lambda: mirror_reviews(tmp_path / "new"))
    with pytest.raises(StorageError, match="restarting"):
        old.sync()


def test_the_bucket_gets_no_telemetry(hub, bucket, disk):
    mirror = mirror_reviews(disk)
    write_image(disk)
    mirror.sync()
    assert hub.count("/xorbs/") > 0
    assert hub.count("telemetry|agent") == 0
