"""Responses that carry bytes."""

import mimetypes
from urllib.parse import quote

from fastapi import Response


def binary(content: bytes) -> Response:
    return Response(content, media_type="application/octet-stream")


def attachment(content: bytes, filename: str) -> Response:
    """A file for the browser to save. Any text is safe as its name."""
    return Response(
        content,
        media_type=mimetypes.guess_type(filename)[0] or "application/octet-stream",
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{quote(filename, safe='')}"},
    )
