"""How Gradio's own parts look: the tabs, the sign-in form and the API page."""

from pathlib import Path
from typing import Any

import gradio as gr

_STATIC = Path(__file__).parent / "static"
_STYLESHEETS = (
    _STATIC / "theme.css",
    _STATIC / "page.css",
    _STATIC / "about.css",
    *_STATIC.glob("scan/*.css"),
)


def appearance() -> dict[str, Any]:
    """Arguments for `Blocks.launch`."""
    # It ships with Gradio, so nothing is fetched. Gradio's weight 600 has no Latin letters.
    plex = gr.themes.LocalFont("IBM Plex Sans", weights=(400, 700))
    font: list[gr.themes.Font | str] = [plex, "system-ui", "sans-serif"]
    theme = gr.themes.Base(primary_hue="sky", neutral_hue="slate", font=font).set(
        body_background_fill="#f4f6f8",
        body_background_fill_dark="#0b0f14",
        background_fill_primary="#f4f6f8",
        background_fill_primary_dark="#0b0f14",
        panel_background_fill="#ffffff",
        panel_background_fill_dark="#141a22",
        button_primary_background_fill="#0b6a8f",
        button_primary_background_fill_dark="#0b6a8f",
    )
    # In the head, because Gradio's `css` option rewrites selectors and drops nested rules.
    styles = "".join(path.read_text(encoding="utf-8") for path in _STYLESHEETS)
    return {
        "theme": theme,
        "head": f"<style>{styles}</style>",
        "favicon_path": _STATIC / "logo.svg",
        # Not Gradio's settings, whose languages and screen recorder don't work on this page.
        "footer_links": ["api"],
    }
