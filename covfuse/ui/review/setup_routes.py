"""The routes that make or import a session. They need no link, but may need the owner's key."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import APIRouter, Depends, Header, HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from covfuse.errors import InputError
from covfuse.hosting.owner import check_owner_key
from covfuse.model.model import Model
from covfuse.review.setup.create import Plan, prepare_session
from covfuse.review.storage.archive import import_archive
from covfuse.scans.series import Series
from covfuse.ui.review.links import Key, Links
from covfuse.ui.review.preparation import Preparation, Preparations
from covfuse.ui.review.router import new_router, receive_one
from covfuse.ui.server.guesses import Guesses
from covfuse.ui.server.multipart import receive_files
from covfuse.ui.server.visitor import visitor_of

LendScans = Callable[[Request, list[int]], AbstractContextManager[Sequence[Series]]]
"""Gives scans of the request's worklist, by their numbers, and keeps their files meanwhile."""


class PagePlan(Plan):
    worklist_scans: tuple[int, ...] = ()
    """The numbers of scans in the worklist, which are then the cases in place of an upload."""


def setup_routes(links: Links, model: Model, lend_scans: LendScans | None) -> APIRouter:
    router, store = new_router(), links.store
    preparations, owner_guesses = Preparations(store), Guesses()

    async def require_owner(request: Request, x_owner_key: Annotated[str, Header()] = "") -> None:
        visitor = visitor_of(request)
        owner_guesses.refuse_if_barred(visitor)
        try:
            check_owner_key(unquote(x_owner_key))
        except InputError as error:
            owner_guesses.note_wrong(visitor, x_owner_key)
            raise HTTPException(403, str(error)) from error

    async def find_preparation(request: Request, ticket: Key = "") -> Preparation:
        return links.open(request, ticket, partial(preparations.find, ticket))

    owner = [Depends(require_owner)]
    Ticketed = Annotated[Preparation, Depends(find_preparation)]

    @router.post("/sessions", dependencies=owner)
    def begin() -> dict[str, str]:
        """The ticket is the key of the routes below."""
        return {"ticket": preparations.open()}

    @router.post("/sessions/scans")
    async def add_scans(request: Request, preparation: Ticketed) -> None:
        preparation.count()
        preparation.count((await receive_files(request, preparation.uploads / "scans")).files)

    @router.post("/sessions/plan")
    async def make(request: Request, preparation: Ticketed) -> None:
        """Takes the field `plan`, and the truth table if there is one."""
        preparation.count()
        received = await receive_files(request, preparation.uploads / "truth")
        plan = PagePlan.parse(received.fields.get("plan", "{}"))
        plan.reader_records()  # Refused now, not after a wait for the scoring.
        table = next(iter(received.files), None)
        with ExitStack() as borrowed:
            scans: Path | Sequence[Series] = preparation.uploads / "scans"
            if lend_scans and plan.worklist_scans:
                lent = lend_scans(request, list(plan.worklist_scans))
                scans = await run_in_threadpool(borrowed.enter_context, lent)
            elif not preparation.files:
                raise InputError("Add the cases: files, a folder or a ZIP.")
            work = partial(prepare_session, model, plan, scans, table)
            preparation.start(preparations.workers, work, borrowed)

    @router.get("/sessions/progress")
    def progress(preparation: Ticketed) -> dict[str, Any]:
        return preparation.progress()

    @router.delete("/sessions/progress")
    def cancel(preparation: Ticketed) -> None:
        preparation.cancel()

    @router.get("/imports", dependencies=owner)
    def may_import() -> None:
        """Lets the page learn of a wrong owner key before it uploads."""

    @router.post("/imports", dependencies=owner)
    async def restore(request: Request) -> dict[str, str]:
        with store.scratch() as folder:
            archive = await receive_one(request, folder, "session archive")
            session = await run_in_threadpool(import_archive, store, archive)
        return {"key": await run_in_threadpool(session.lead_key)}

    return router
