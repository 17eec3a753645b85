"""What the lead's link can do that gives no answer away: cases, readers and progress."""

from collections import Counter
from pathlib import Path
from typing import Any

from covfuse.review.errors import NotAllowed, NotFound
from covfuse.review.setup.redact import Redaction, redact
from covfuse.review.setup.truth import match_truth, read_truth_table
from covfuse.review.storage.database import Tables
from covfuse.review.storage.records import (
    LEAD,
    PHASES_OF,
    Case,
    Consensus,
    Event,
    Link,
    Read,
    Reader,
    Region,
    Status,
    Value,
    check_reader_names,
    new_secret,
)
from covfuse.review.storage.session import LEAD_LINK, Session, find_case, settings_of


class RedactionRequest(Value):
    how: Redaction
    box: Region
    revision: str
    """Of the image that the box was drawn on, so that a repeat does not crop twice."""
    all_of_this_size: bool = False


class LeadAccess:
    """A lead who also reads sees all of this while still blinded."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def overview(self) -> dict[str, Any]:
        self._session.drop_unused_files()
        with self._session.reading() as tables:
            settings, cases, readers = settings_of(tables), tables.all(Case), tables.all(Reader)
            keys = {link.reader: self._session.key(link) for link in tables.all(Link)}
            done = _cases_done(tables)
            skipped = Counter(status.reader for status in tables.all(Status, skipped=True))
        self._session.confirm(LEAD_LINK)
        without_truth = sorted(case.source for case in cases if case.truth is None)
        shown = {"name", "mode", "created", "model_version", "upload_notes", "truth_notes"}
        return settings.model_dump(include=shown) | {
            "cases": [_preview(case) for case in cases],
            "with_truth": len(cases) - len(without_truth),
            "without_truth": without_truth if len(without_truth) < len(cases) else [],
            "readers": [
                reader.model_dump()
                | {
                    "is_lead": reader.is_lead,
                    "key": keys[reader.number],
                    "done": done[reader.number],
                    "skipped": skipped[reader.number],
                }
                for reader in readers
            ],
        }

    def redact(self, number: int, request: RedactionRequest) -> None:
        """Crop or blank for good. The model's results stay as they were made."""
        session = self._session
        with session.files_lock:
            with session.reading() as tables:
                shown = find_case(tables, number)
                same_size = tables.all(Case, rows=shown.rows, columns=shown.columns)
            if shown.file != request.revision:
                raise NotAllowed(f"{shown.name} has changed since the box was drawn. Look again.")
            old = same_size if request.all_of_this_size else [shown]
            action = {"crop": "cropped", "blank": "blanked a box"}[request.how]
            detail = ", ".join(f"{side} {share:.3f}" for side, share in request.box)
            try:
                new = [redact(session.cases_folder, c, request.how, request.box) for c in old]
                with session.writing(LEAD_LINK) as tables:
                    for case in new:
                        size = {"rows": case.rows, "columns": case.columns}
                        tables.change(case, file=case.file, kept=case.kept, **size)
                        tables.add(Event(who=LEAD, action=action, case=case.number, detail=detail))
            finally:
                session.drop_unused_files()
        session.confirm(LEAD_LINK)

    def remove_case(self, number: int) -> None:
        with self._session.writing(LEAD_LINK) as tables:
            case = find_case(tables, number)
            if any(tables.all(kind, case=number) for kind in (Read, Consensus)):
                raise NotAllowed(f"{case.name} has been read, so it stays in the session.")
            if len(tables.all(Case)) == 1:
                raise NotAllowed("This is the only case. Delete the session instead.")
            tables.remove(Case, number=number)
            tables.add(Event(who=LEAD, action="removed the case", case=number))
        self._session.drop_unused_files()
        self._session.confirm(LEAD_LINK)

    def add_reader(self, name: str) -> None:
        with self._session.writing(LEAD_LINK) as tables:
            readers = tables.all(Reader)
            check_reader_names([name], [reader.name for reader in readers])
            reader = Reader(number=readers[-1].number + 1, name=name)
            added = Event(who=LEAD, action="added a reader", detail=name)
            tables.add(reader, Link(reader=reader.number), added)

    def replace_link(self, number: int) -> None:
        """For a reader's link that went astray: the old one stops working."""
        with self._session.writing(LEAD_LINK) as tables:
            reader = next((r for r in tables.all(Reader) if r.number == number), None)
            if reader is None:
                raise NotFound(f"This session has no reader {number}.")
            tables.change(Link(reader=number), secret=new_secret())
            tables.add(Event(who=LEAD, action="replaced a link", detail=reader.name))

    def update_truth(self, table: Path) -> None:
        """Cases that the table does not name keep the truth they have."""
        rows = read_truth_table(table)
        with self._session.writing(LEAD_LINK) as tables:
            cases = tables.all(Case)
            truth = match_truth(rows, [case.source for case in cases])
            for position, case in enumerate(cases):
                is_covid = truth.is_covid.get(position, case.truth)
                tables.change(
                    case, truth=is_covid, patient=truth.patients.get(position, case.patient)
                )
                if case.truth not in (None, is_covid):
                    detail = "to COVID" if is_covid else "to non-COVID"
                    changed = Event(
                        who=LEAD, action="changed the truth", case=case.number, detail=detail
                    )
                    tables.add(changed)
            tables.change(settings_of(tables), truth_notes=tuple(truth.notes))
            detail = f"{len(truth.is_covid)} of {len(cases)} cases matched"
            tables.add(Event(who=LEAD, action="gave a truth table", detail=detail))


def _cases_done(tables: Tables) -> Counter[int]:
    """By reader."""
    last_phase = PHASES_OF[settings_of(tables).mode][-1]
    return Counter(read.reader for read in tables.all(Read, phase=last_phase, correction=""))


def _preview(case: Case) -> dict[str, Any]:
    return case.outline() | {"rows": case.rows, "columns": case.columns, "revision": case.file}
