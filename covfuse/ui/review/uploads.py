"""Single files on their way into and out of a session."""

import re
from pathlib import Path

from fastapi import Request

from covfuse.errors import InputError
from covfuse.review.storage.session import Session, settings_of
from covfuse.ui.server.multipart import receive_files


async def receive_one(request: Request, folder: Path, what: str) -> Path:
    files = (await receive_files(request, folder)).files
    if len(files) != 1:
        raise InputError(f"Choose one {what}.")
    return files[0]


def file_name(session: Session, ending: str) -> str:
    with session.reading() as tables:
        words = re.findall(r"\w+", settings_of(tables).name)
    return ("-".join(words) or "session") + ending
