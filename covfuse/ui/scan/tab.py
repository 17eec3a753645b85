"""Puts the "Read a scan" tab on the page."""

from collections.abc import Sequence
from contextvars import copy_context

import gradio as gr
from fastapi import APIRouter

from covfuse.hosting.gpu import on_zero_gpu
from covfuse.model.model import Model
from covfuse.model.prediction import BACKBONE_TITLES
from covfuse.reports import wording
from covfuse.scans.limits import MAX_UPLOAD_BYTES
from covfuse.ui.scan.examples import Example
from covfuse.ui.scan.scan_routes import scan_routes
from covfuse.ui.scan.store import KEEP_LEFT_MINUTES, KEEP_MINUTES, WorklistStore
from covfuse.ui.scan.worklist_routes import worklist_routes
from covfuse.ui.widget import render, widget


def build_reading_tab(model: Model, store: WorklistStore, examples: Sequence[Example]) -> APIRouter:
    """Call inside the tab.

    Scoring is no Gradio event, because Gradio reloads the page when an event's stream is cut.
    """

    def claim_gpu(event: gr.EventData, request: gr.Request) -> None:
        """ZeroGPU learns whose quota to use only from an event. This one ends at once."""
        if worklist := store.find(event.key, request.username or ""):
            worklist.context = copy_context()

    html = render(
        "scan.html",
        examples=examples,
        backbones=BACKBONE_TITLES,
        wording=wording,
        keep_minutes=KEEP_MINUTES,
        keep_left_minutes=KEEP_LEFT_MINUTES,
    )
    widget(
        "static/scan/main.js",
        html,
        events=["claim_gpu"],
        claimsGpu=on_zero_gpu(),
        thresholds=wording.edges(model.info.thresholds),
        maxUploadBytes=MAX_UPLOAD_BYTES,
        affectedShare=wording.AFFECTED_SHARE,
    ).claim_gpu(
        claim_gpu, api_visibility="private", trigger_mode="multiple", show_progress="hidden"
    )
    router = worklist_routes(model, store, examples)
    router.include_router(scan_routes(model, store))
    return router
