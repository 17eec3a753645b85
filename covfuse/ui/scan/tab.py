"""Puts the "Read a scan" tab on the page."""

from collections.abc import Sequence

import gradio as gr
from fastapi import APIRouter

from covfuse.model.prediction import BACKBONE_TITLES
from covfuse.reports import wording
from covfuse.scans.limits import MAX_UPLOAD_BYTES
from covfuse.ui.scan.examples import Example
from covfuse.ui.scan.routes import reading_routes
from covfuse.ui.scan.scoring import Scorer
from covfuse.ui.scan.store import KEEP_MINUTES, UploadStore
from covfuse.ui.widget import render, widget


def build_reading_tab(scorer: Scorer, store: UploadStore, examples: Sequence[Example]) -> APIRouter:
    """Call inside the tab. The router serves all but scoring, which ZeroGPU ties to an event."""

    def score(event: gr.EventData) -> None:
        held = store.find(event.key)
        if held and event.series in held.scorings:
            scorer.run(held.scorings[event.series])

    html = render(
        "scan.html",
        examples=examples,
        backbones=BACKBONE_TITLES,
        wording=wording,
        keep_minutes=KEEP_MINUTES,
    )
    widget(
        "static/scan/main.js",
        html,
        events=["score"],
        thresholds=scorer.model.info.thresholds.model_dump(),
        maxUploadBytes=MAX_UPLOAD_BYTES,
        affectedShare=wording.AFFECTED_SHARE,
    ).score(
        score,
        api_visibility="private",
        trigger_mode="multiple",
        concurrency_limit=None,
        show_progress="hidden",
    )
    return reading_routes(scorer.model, store, examples)
