"""Shortens the wait for torch and Gradio."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collection_paused() -> Iterator[None]:
    """Their imports make a million lasting objects, which Python would search again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
