"""Puts review sessions on the page, or says why this host has none."""

import logging

from fastapi import APIRouter, HTTPException

from covfuse.hosting.owner import owner_key_needed
from covfuse.hosting.storage import StorageError, mirror_reviews
from covfuse.model.model import Model
from covfuse.review.storage.store import Store, default_folder
from covfuse.ui.review.lead_routes import lead_routes
from covfuse.ui.review.links import Links
from covfuse.ui.review.reader_routes import reader_routes
from covfuse.ui.review.results_routes import results_routes
from covfuse.ui.review.setup_routes import LendScans, setup_routes
from covfuse.ui.review.teaching_routes import resident_routes, teacher_routes
from covfuse.ui.widget import widget

MODULE = "static/review/main.js"


def build_review_tab(model: Model, lend_scans: LendScans | None = None) -> APIRouter:
    folder = default_folder()
    try:
        mirror = mirror_reviews(folder)
    except StorageError as error:
        logging.getLogger(__name__).warning("%s", error)
        widget(MODULE, unavailable=str(error))
        return _refusing_routes(str(error))
    store = Store(folder, mirror.sync) if mirror else Store(folder)
    widget(MODULE, ownerKeyNeeded=owner_key_needed())
    return review_routes(store, model, lend_scans)


def review_routes(store: Store, model: Model, lend_scans: LendScans | None = None) -> APIRouter:
    router, links = APIRouter(), Links(store)
    router.include_router(setup_routes(links, model, lend_scans))
    router.include_router(reader_routes(links), prefix="/reader")
    router.include_router(lead_routes(links), prefix="/lead")
    router.include_router(results_routes(links), prefix="/results")
    router.include_router(resident_routes(links), prefix="/reader")
    router.include_router(teacher_routes(links), prefix="/results")
    return router


def _refusing_routes(reason: str) -> APIRouter:
    def refuse() -> None:
        raise HTTPException(503, reason)

    router = APIRouter()
    for path in ("/sessions", "/imports", "/reader", "/lead", "/results"):
        router.add_api_route(f"{path}{{rest:path}}", refuse, methods=["GET", "POST", "DELETE"])
    return router
