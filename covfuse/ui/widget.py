"""Puts our own HTML and JavaScript modules on the Gradio page."""

import json
from collections.abc import Sequence
from typing import Any

import gradio as gr
from jinja2 import Environment, PackageLoader, StrictUndefined

from covfuse.ui.server.gradio_internals import declared_events

ROUTES_PREFIX = "covfuse"

_TEMPLATES = Environment(
    loader=PackageLoader("covfuse.ui"), autoescape=True, undefined=StrictUndefined
)


def render(template: str, **values: Any) -> str:
    """One of templates/, with every value escaped."""
    return _TEMPLATES.get_template(template).render(values)


def widget(module: str, html: str = "", events: Sequence[str] = (), **settings: Any) -> gr.HTML:
    """Render `html`, then call `mount(element, settings, trigger)` of the module at this path.

    `events` are the names that the module may pass to `trigger` to start a Gradio event. Never
    make a widget the output of an event: Gradio would render it anew.
    """
    # Relative to the page, so that it holds under any sub-path.
    url = f"new URL({json.dumps(f'{ROUTES_PREFIX}/{module}')}, document.baseURI)"
    return gr.HTML(
        html,
        apply_default_css=False,
        js_on_load=(
            f"{declared_events(events)}"
            f"import({url}).then(({{ mount }}) => mount(element, {json.dumps(settings)}, trigger));"
        ),
    )
