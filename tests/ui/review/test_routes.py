import csv
import io
import json
import sqlite3
import time

import gradio as gr
import pytest
from pypdf import PdfReader

from covfuse.ui.review import preparation, setup_routes
from covfuse.ui.review.tab import build_review_tab
from tests.review.sessions import ScriptedModel, unwritable
from tests.ui.review.client import Link, begin, make_session, prepare
from tests.ui.running import wait_until


def rows_of(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


@pytest.fixture
def finished(lead):
    for reader in lead.readers():
        for case in range(1, 5):
            reader.lock(case, 3, note="=1+1").raise_for_status()
            is_covid = reader.get(f"reader/cases/{case}/model")["verdict"] == "COVID"
            reader.lock(case, 5 if is_covid else 1, "after").raise_for_status()
    return lead


def test_the_upload_is_deleted_once_the_session_is_made(lead, store):
    assert [path.name for path in store.folder.iterdir()] == store.ids()


def test_a_bad_truth_table_is_named_and_nothing_is_kept(http, scans, store):
    state = prepare(http, scans, truth="file,truth\nCovid (1).png,perhaps\n")
    assert "truth.csv, row 2" in state["error"]
    assert list(store.folder.iterdir()) == []


def test_an_abandoned_or_oversized_upload_is_deleted(http, store, monkeypatch):
    waiting = preparation.Preparations(store)
    folder = waiting.find(waiting.open()).folder
    waiting.tidy()
    assert folder.exists()
    later = time.monotonic() + 3601
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: later)
        waiting.tidy()
    assert not folder.exists()
    monkeypatch.setattr(preparation, "MAX_BYTES", 5)
    ticket = Link(http, http.post("sessions").json()["ticket"])
    refused = ticket.send("POST", "sessions/scans", files={"files": ("a.png", bytes(6))})
    assert "Divide the cases" in refused.json()["detail"]
    assert list(store.folder.iterdir()) == []


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (
            '{"phase": "before", "answer": {"corads": 6, "score": 5}}',
            400,
            "CO-RADS must be at most 5.",
        ),
        (
            '{"phase": "before", "answer": {"corads": true, "score": 5}}',
            400,
            "CO-RADS is not valid.",
        ),
        ('{"phase": "before", "answer": {"corads": 3, "score": 101}}', 400, "at most 100."),
        ('{"phase": "before", "answer": {"corads": 3, "score": NaN}}', 400, "The likelihood"),
        ('{"phase": "before", "answer": {"corads": 0, "note": "\\ud800"}}', 400, "Reload the page"),
        ('{"phase": "before", "answer": {"corads": 0}, "reader": 2}', 400, "Reload the page"),
        ("", 400, "Reload the page"),
        pytest.param(" " * 200_000, 413, "too long", id="long"),
    ],
)
def test_a_bad_read_is_refused_with_its_cause(lead, body, status, cause):
    reader, _ = lead.readers()
    refused = reader.send("POST", "reader/cases/1/reads", content=body)
    assert (refused.status_code, cause in refused.json()["detail"]) == (status, True)
    assert reader.get("reader/cases/1")["reads"] == []


@pytest.mark.parametrize("path", ["0", "5", "9" * 30, "1/pixels/1", "1/pixels/-1"])
def test_a_case_or_slice_that_is_not_there_is_not_found(lead, path):
    assert lead.readers()[0].send("GET", f"reader/cases/{path}").status_code == 404


def test_a_full_database_refuses_the_read_and_takes_it_later(lead, monkeypatch):
    reader, _ = lead.readers()
    connect = sqlite3.connect

    def connect_without_room(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA max_page_count = 1")
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", connect_without_room)
        refused = reader.lock(1, 4, note="x" * 5000)
        assert (refused.status_code, "disk is full" in refused.json()["detail"]) == (507, True)
        assert reader.get("reader/cases/1")["due"] == "before"
        assert reader.send("GET", "reader/cases/1/model").status_code == 409
    assert reader.lock(1, 4, note="x" * 5000).json()["due"] == "after"


def test_the_results_follow_the_cut_off(finished):
    def accuracy_before():
        tables = finished.get("results/summary")["tables"]
        (table,) = (table for table in tables if table["title"] == "Accuracy before the model")
        row = dict(zip(table["columns"], table["rows"][0], strict=True))
        return [row[column].split("%")[0] for column in ("Sensitivity", "Specificity")]

    assert [float(value) for value in accuracy_before()] == [0, 100]
    finished.post("results/cut-off", {"positive_from": 3})
    assert [float(value) for value in accuracy_before()] == [100, 0]


def test_a_session_without_reads_says_so(lead):
    assert "Nothing is read yet" in str(lead.get("results/summary")["tables"])
    assert lead.send("GET", "results/plots").status_code == 200
    for name, status in {
        "report.pdf": 200,
        "reads.csv": 200,
        "reads.imrmc": 400,
        "labels.zip": 400,
    }.items():
        assert lead.send("GET", f"results/exports/{name}").status_code == status


def test_the_exports_hold_the_session(finished):
    def export(name):
        return finished.send("GET", f"results/exports/{name}").raise_for_status()

    reads = rows_of(export("reads.csv"))
    assert (len(reads), reads[0]["note"], reads[0]["seconds"]) == (16, "'=1+1", "2.5")
    key = {row["file"]: row for row in rows_of(export("cases.csv"))}
    assert (
        key["COVID/Covid (1).png"]["truth"]
        == key["COVID/Covid (1).png"]["model_verdict"]
        == "COVID"
    )
    assert sum(row["action"].startswith("locked") for row in rows_of(export("audit.csv"))) == 16
    assert "N0: 2\nN1: 2\nNR: 2\nNM: 2" in export("reads.imrmc").text
    assert (
        "scripted-1" in PdfReader(io.BytesIO(export("report.pdf").content)).pages[0].extract_text()
    )
    assert export("labels.zip").headers["Content-Disposition"].endswith("Trial-labels.zip")


def test_an_archive_makes_the_round_trip_and_deleting_kills_every_link(finished, http, store):
    reader, summary = finished.readers()[0], finished.get("results/summary")
    archive = finished.send("GET", "lead/archive").raise_for_status().content
    finished.send("DELETE", "lead/session").raise_for_status()
    assert list(store.folder.iterdir()) == []
    assert reader.send("GET", "reader/worklist").status_code == 404
    imported = http.post("imports", files={"files": ("Trial.covfuse", archive)})
    assert Link(http, imported.json()["key"]).get("results/summary") == summary


def test_with_an_owner_key_only_the_owner_makes_or_imports_sessions(http, scans, monkeypatch):
    monkeypatch.setenv("COVFUSE_OWNER_KEY", "open-sesame")
    for path in ("sessions", "imports"):
        for headers in ({}, {"X-Owner-Key": "wrong"}):
            assert http.post(path, headers=headers).status_code == 403
    for path in ("sessions/scans", "sessions/plan"):
        assert http.post(path, files={"files": ("a.png", b"")}).status_code == 404
    reader, _ = make_session(http, scans, owner_key="open-sesame").readers()
    assert reader.lock(1, 4).status_code == 200


def test_a_space_without_lasting_storage_offers_no_sessions(connect, monkeypatch, tmp_path):
    monkeypatch.setenv("SPACE_ID", "lab/demo")
    monkeypatch.setenv("COVFUSE_DATA_DIR", str(tmp_path))
    with gr.Blocks(analytics_enabled=False) as page:
        http = connect(router=build_review_tab(ScriptedModel()))
    assert "wiped at every restart" in str(page.get_config_file()["components"])
    for refused in (http.post("sessions"), http.post("imports"), http.get("reader/worklist")):
        assert (refused.status_code, "wiped" in refused.json()["detail"]) == (503, True)


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"readers": ["x" * 101]}, "A reader's name is too long. Keep it to 100 characters."),
        ({"name": " "}, "The name is empty."),
        ({"readers": [str(n) for n in range(101)]}, "A session has 100 readers at most."),
    ],
)
def test_a_bad_plan_is_refused_in_plain_words(http, plan, message):
    ticket = Link(http, http.post("sessions").json()["ticket"])
    form = {"plan": (None, json.dumps({"name": "Trial"} | plan))}
    assert ticket.send("POST", "sessions/plan", files=form).json()["detail"] == message


def test_abandoned_set_ups_make_room_and_spare_one_with_files(http, scans, store, monkeypatch):
    monkeypatch.setattr(preparation, "MAX_UPLOADING", 5)
    busy = Link(http, http.post("sessions").json()["ticket"])
    busy.send("POST", "sessions/scans", files={"files": ("a.png", b"a")}).raise_for_status()
    for _ in range(25):
        http.post("sessions").raise_for_status()
    assert len(list(store.folder.iterdir())) == 5
    assert "error" not in busy.get("sessions/progress")
    assert make_session(http, scans).get("lead/session")["cases"]


@pytest.mark.parametrize("comes_back", [True, False])
def test_there_is_no_session_until_its_link_is_handed_over(
    connect, scans, store, monkeypatch, comes_back
):
    waiting = preparation.Preparations(store)
    monkeypatch.setattr(setup_routes, "Preparations", lambda _: waiting)
    ticket = begin(connect(), scans)
    wait_until(lambda: waiting.find(ticket.key).stage == "scored", "the cases are scored")
    assert (store.ids(), list(store.folder.rglob("*.png"))) == ([], [])
    later = time.monotonic() + (23 if comes_back else 25) * 3600
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: later)
        waiting.tidy()
    if comes_back:
        keys = {ticket.get("sessions/progress")["key"] for _ in range(2)}
        assert [key[:12] for key in keys] == store.ids()
    else:
        assert list(store.folder.iterdir()) == []


def test_a_session_is_exported_from_a_disk_that_takes_no_more(finished, http, monkeypatch):
    with unwritable(monkeypatch):
        assert finished.send("POST", "lead/readers", json={"name": "New"}).status_code == 507
        finished.get("lead/session")
        assert len(rows_of(finished.send("GET", "results/exports/reads.csv"))) == 16
        archive = finished.send("GET", "lead/archive").raise_for_status().content
    copy = Link(http, http.post("imports", files={"files": ("a", archive)}).json()["key"])
    assert copy.get("results/summary") == finished.get("results/summary")
    assert "the archive" in [event["detail"] for event in copy.get("results/audit")["latest"]]
