"""Lays out the page: a heading and three tabs."""

from collections.abc import Sequence

import gradio as gr
from fastapi import APIRouter

from covfuse.hosting import on_space
from covfuse.model.model import Model
from covfuse.reports.wording import DEVICE_CAVEAT
from covfuse.ui.about import build_about_tab
from covfuse.ui.review.tab import build_review_tab
from covfuse.ui.scan.examples import Example
from covfuse.ui.scan.predict_api import add_predict_api
from covfuse.ui.scan.store import WorklistStore
from covfuse.ui.scan.tab import build_reading_tab
from covfuse.ui.widget import render, widget


def build_page(
    model: Model, store: WorklistStore, examples: Sequence[Example], has_sign_in: bool
) -> tuple[gr.Blocks, dict[str, APIRouter]]:
    """The page, and the routes that its tabs call, by prefix."""
    routers = {}
    with gr.Blocks(title="covfuse", analytics_enabled=False, fill_width=True) as page:
        heading = render(
            "heading.html",
            model=model,
            caveat=DEVICE_CAVEAT,
            on_space=on_space(),
            has_sign_in=has_sign_in,
        )
        widget("static/heading.js", heading)
        with gr.Tabs(overflow_behavior="wrap"):
            with gr.Tab("Read a scan", id="read"):
                routers["/reading"] = build_reading_tab(model, store, examples)
            with gr.Tab("Review sessions", id="review"):
                routers["/review"] = build_review_tab(model, store.lend)
            with gr.Tab("About the model", id="about"):
                routers["/about"] = build_about_tab(model)
        add_predict_api(model, store)
    return page, routers
