"""Who may sign in."""

import hmac
import os
from collections.abc import Callable
from pathlib import Path

from covfuse.errors import InputError
from covfuse.ui.server.guard import VISITOR
from covfuse.ui.server.guesses import MAX_WRONG, WINDOW_MINUTES, Guesses

USERS_VARIABLE = "COVFUSE_USERS"
# Gradio's form can say nothing but "Incorrect Credentials", so the rule is stated beforehand.
SIGN_IN_MESSAGE = (
    f"Sign in to covfuse. After {MAX_WRONG} wrong tries from your address, "
    f"even the right password fails for up to {WINDOW_MINUTES} minutes."
)


def password_check(users: dict[str, str]) -> Callable[[str, str], bool]:
    """For Gradio's `auth`."""
    guesses = Guesses()

    def check(name: str, password: str) -> bool:
        visitor = VISITOR.get()
        if guesses.is_barred(visitor):
            return False
        if name in users and hmac.compare_digest(password.encode(), users[name].encode()):
            return True
        guesses.note_wrong(visitor, f"{name}:{password}")
        return False

    return check


def read_users(path: Path | None) -> dict[str, str] | None:
    """Names and passwords from a file, else from the environment. None where sign-in is off."""
    if path is not None:
        try:
            return _parse(path.read_text(encoding="utf-8-sig"), str(path))
        except (OSError, UnicodeError) as error:
            raise InputError(f"{path} can't be read as a UTF-8 text file: {error}") from error
    # Set but empty is an error, so that a secret that failed to load leaves no server open.
    text = os.environ.get(USERS_VARIABLE)
    return None if text is None else _parse(text, USERS_VARIABLE)


def _parse(text: str, source: str) -> dict[str, str]:
    users: dict[str, str] = {}
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        name, _, password = (part.strip() for part in line.partition(":"))
        if not name or not password:
            raise InputError(f"Line {number} of {source} is not in the form name:password.")
        if name in users:
            raise InputError(f"Line {number} of {source} repeats a name. List each user once.")
        users[name] = password
    if not users:
        raise InputError(f"{source} lists no user. Write one name:password on each line.")
    return users
