from pathlib import Path

from fastapi import APIRouter, FastAPI
from fastapi.testclient import TestClient
from starlette.routing import Route

from covfuse.scans.scratch import save_chunks
from covfuse.ui.server.routes import app_settings


def test_a_scan_deleted_under_a_request_is_gone_not_a_fault_that_logs_its_name(tmp_path):
    router = APIRouter()
    router.add_api_route("/scan", lambda: (tmp_path / "Testname.dcm").read_text())
    routes = app_settings({"/reading": router}, Route("/upload", lambda request: None))["routes"]
    response = TestClient(FastAPI(routes=routes)).get("/covfuse/reading/scan")
    assert response.status_code == 404
    assert response.json() == {"detail": "That scan is no longer on the server."}


def test_a_disk_that_takes_no_more_is_answered_with_507():
    router = APIRouter()
    router.add_api_route("/unpack", lambda: save_chunks(Path("no/such/folder"), []))
    routes = app_settings({"/reading": router}, Route("/upload", lambda request: None))["routes"]
    assert TestClient(FastAPI(routes=routes)).get("/covfuse/reading/unpack").status_code == 507
