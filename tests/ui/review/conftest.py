import numpy as np
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from starlette.routing import Route

from covfuse.review.storage.store import Store
from covfuse.ui.review.tab import review_routes
from covfuse.ui.server.routes import app_settings
from tests.review.sessions import ScriptedModel, class_folders, save
from tests.ui.review import pages
from tests.ui.review.client import make_session

LAPTOP = {"width": 1366, "height": 700}


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "data" / "review")


@pytest.fixture
def connect(store):
    """A client of the app's own routes and error handlers, without Gradio or real weights."""

    def connect(model=None, router=None):
        routers = {"/review": router or review_routes(store, model or ScriptedModel())}
        app = FastAPI(routes=app_settings(routers, Route("/unused", print))["routes"])
        return TestClient(app, base_url="http://testserver/covfuse/review/")

    return connect


@pytest.fixture
def http(connect):
    return connect()


@pytest.fixture
def scans(tmp_path):
    return class_folders(tmp_path / "scans")


@pytest.fixture
def lead(http, scans):
    return make_session(http, scans)


@pytest.fixture
def start(scripted, open_page, tmp_path):
    """Makes a session of grey squares. Returns the lead's page and its one reader's."""

    def start(cases=1, mode=None):
        for name in "abcde"[:cases]:
            save(tmp_path / "cases" / f"{name}.png", np.full((128, 128), 90, np.uint8))
        lead = open_page(f"{scripted.url}#review")
        if mode:
            lead.get_by_role("radio", name=mode).check()
        (link,) = pages.make_session(lead, tmp_path / "cases", ["Reader 1"])
        return lead, open_page(link, viewport=LAPTOP)

    return start
