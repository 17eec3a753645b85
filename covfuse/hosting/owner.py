"""The key that lets only a server's owner create review sessions."""

import hmac
import os

from covfuse.errors import InputError
from covfuse.hosting import on_space

KEY_VARIABLE = "COVFUSE_OWNER_KEY"


def owner_key_needed() -> bool:
    return on_space() or bool(_owner_key())


def check_owner_key(key: str) -> None:
    if not owner_key_needed():
        return
    if not _owner_key():
        raise InputError(
            f"Nobody can create review sessions on this Space until it has a {KEY_VARIABLE} secret."
        )
    if not hmac.compare_digest(key.strip().encode(), _owner_key().encode()):
        raise InputError("Only the owner can create review sessions here. Enter the owner key.")


def _owner_key() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()
