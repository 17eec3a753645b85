"""Why a session turns a request down."""

from covfuse.errors import InputError


class NotFound(InputError):
    """No such link, case or slice. A wrong key and a missing session look the same."""


class NotAllowed(InputError):
    """The link is good, but the blinding or a lock forbids this now."""


class LinkReplaced(NotFound):
    """The link was good once, so sending it is no guess."""
