"""Opens what a request's key leads to, and stops those who guess at keys."""

from collections.abc import Callable
from typing import Annotated, TypeVar

from fastapi import Header, Request

from covfuse.review.errors import LinkReplaced, NotFound
from covfuse.review.roles.reader import ReaderAccess
from covfuse.review.roles.results import ResultsAccess
from covfuse.review.storage.session import LEAD_LINK, Session
from covfuse.review.storage.store import BAD_LINK, Store, session_named
from covfuse.ui.server.guesses import Guesses
from covfuse.ui.server.visitor import visitor_of

Key = Annotated[str, Header(alias="X-Review-Key")]
"""Never in a URL, which proxies log and browsers cache."""

Opened = TypeVar("Opened")


class Links:
    """`lead_session`, `results_access` and `reader_access` are dependencies for routes."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._guesses = Guesses()
        self._in_use: set[tuple[str, str]] = set()

    def lead_session(self, request: Request, key: Key = "") -> Session:
        return self.open(request, key, lambda: self._unlock(key, as_lead=True))[0]

    def results_access(self, request: Request, key: Key = "") -> ResultsAccess:
        return ResultsAccess(self.lead_session(request, key))

    def reader_access(self, request: Request, key: Key = "") -> ReaderAccess:
        return ReaderAccess(*self.open(request, key, lambda: self._unlock(key, as_lead=False)))

    def open(self, request: Request, key: str, find: Callable[[], Opened]) -> Opened:
        """`find` raises NotFound if the key is wrong."""
        # A hospital shares one address. So dead links count only against the session that they
        # name, and a colleague's mistakes stop nobody mid-read.
        visitor = f"{visitor_of(request)} {session_named(key)}"
        if (visitor, key) not in self._in_use:
            self._guesses.refuse_if_barred(visitor)
        try:
            opened = find()
        except LinkReplaced:
            raise
        except NotFound:
            self._guesses.note_wrong(visitor, key)
            raise
        self._in_use.add((visitor, key))
        return opened

    def _unlock(self, key: str, *, as_lead: bool) -> tuple[Session, int]:
        session, link = self.store.unlock(key)
        if (link == LEAD_LINK) != as_lead:
            raise NotFound(BAD_LINK)
        return session, link
