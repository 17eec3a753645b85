"""The "About the model" tab, drawn wholly from the bundle."""

from http import HTTPStatus

import gradio as gr
from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse

from covfuse.model.bundle.files import bundle_files
from covfuse.model.model import Model
from covfuse.reports.figures import figure_groups
from covfuse.reports.wording import CAVEATS, band_in_words
from covfuse.ui.widget import ROUTES_PREFIX, render


def build_about_tab(model: Model) -> APIRouter:
    """Call inside the tab. The router serves the bundle's plots."""
    plots = {p.name: p for p in bundle_files(model.location.folder) if p.suffix == ".png"}
    html = render(
        "about.html",
        model=model,
        groups=figure_groups(model.info.figures),
        credits=[(each.name, each.use, each.credit, each.licence) for each in model.info.data],
        plots=plots,
        plots_url=f"{ROUTES_PREFIX}/about/plots",
        caveats=CAVEATS,
        band_in_words=band_in_words,
    )
    gr.HTML(html, apply_default_css=False, js_on_load=None)
    router = APIRouter()

    @router.get("/plots/{name}")
    def plot(name: str) -> FileResponse:
        if name not in plots:
            raise HTTPException(HTTPStatus.NOT_FOUND, "The bundle has no such plot.")
        return FileResponse(plots[name], media_type="image/png")

    return router
