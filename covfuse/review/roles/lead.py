"""What the lead's link can do that gives no answer away: cases, readers and progress."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from covfuse.review.errors import NotAllowed, NotFound
from covfuse.review.setup.redact import Redaction, redact
from covfuse.review.setup.truth import Truth, match_truth, read_truth_table
from covfuse.review.stats.study import truth_label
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
    ReplacedLink,
    Settings,
    Status,
    check_reader_names,
    new_secret,
)
from covfuse.review.storage.session import LEAD_LINK, Session, find_case, lesson_of, settings_of
from covfuse.review.validation import Value


class RedactionRequest(Value):
    how: Redaction
    box: Region
    revision: int
    """Of the image that the box was drawn on, so that a repeat does not crop twice."""
    all_of_this_size: bool = False


@dataclass(frozen=True)
class TruthChange:
    source: str
    """Never the case's number, which would unblind a lead who reads."""
    field: Literal["truth", "diagnosis", "note"]
    old: str
    new: str
    """Either is empty where there is none."""


@dataclass(frozen=True)
class TruthUpdate:
    changes: list[TruthChange]
    is_applied: bool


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
        shown = {"name", "mode", "created", "model_version", *Settings.json_columns}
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
            if shown.revision != request.revision:
                raise NotAllowed(f"{shown.name} has changed since the box was drawn. Look again.")
            old = same_size if request.all_of_this_size else [shown]
            action = {"crop": "cropped", "blank": "blanked a box"}[request.how]
            detail = ", ".join(f"{side} {share:.3f}" for side, share in request.box)
            try:
                new = [redact(session.cases_folder, c, request.how, request.box) for c in old]
                with session.writing(LEAD_LINK) as tables:
                    for case in new:
                        changed = ("file", "kept", "rows", "columns", "revision")
                        tables.change(case, **{name: getattr(case, name) for name in changed})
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
            if reader.is_lead:
                raise NotAllowed("Your reading link is replaced together with the lead's link.")
            _replace(tables, number, new_secret())
            tables.add(Event(who=LEAD, action="replaced a link", detail=reader.name))

    def replace_own_links(self, secret: str, *, readers_too: bool) -> None:
        """The lead's link and the lead's reading link, which can lead to it.

        The caller chooses the new secret, so that a lost answer can't lock the lead out.
        """
        with self._session.writing(LEAD_LINK) as tables:
            if any(tables.all(kind, secret=secret) for kind in (Link, ReplacedLink)):
                raise NotAllowed("That link has been used. Try again.")
            _replace(tables, LEAD_LINK, secret)
            for reader in tables.all(Reader):
                if readers_too or reader.is_lead:
                    _replace(tables, reader.number, new_secret())
            action = "replaced every link" if readers_too else "replaced the lead's link"
            tables.add(Event(who=LEAD, action=action))

    def update_truth(self, table: Path, *, may_overwrite: bool = False) -> TruthUpdate:
        """Cases that the table does not name stay as they are. An empty truth cell is unknown.

        A table that would alter or remove what is stored is only compared, unless `may_overwrite`.
        """
        rows = read_truth_table(table, may_be_empty=True)
        with self._session.writing(LEAD_LINK) as tables:
            settings, cases = settings_of(tables), tables.all(Case)
            truth = match_truth(rows, [case.source for case in cases])
            changes = [
                (case, change)
                for position, case in enumerate(cases)
                for change in _changes(tables, settings, case, truth, position)
            ]
            is_applied = may_overwrite or not any(change.old for _, change in changes)
            if is_applied:
                for position, case in enumerate(cases):
                    patient = truth.patients.get(position, case.patient)
                    tables.change(case, truth=truth.of(position, case.truth), patient=patient)
                for case, change in changes:
                    _record(tables, case.number, change)
                tables.change(settings, truth_notes=tuple(truth.notes))
                detail = f"{len(truth.is_covid)} of {len(cases)} cases matched"
                tables.add(Event(who=LEAD, action="gave a truth table", detail=detail))
        listed = sorted((change for _, change in changes), key=lambda c: (not c.old, c.source))
        return TruthUpdate(listed, is_applied)


def _replace(tables: Tables, link: int, secret: str) -> None:
    (old,) = tables.all(Link, reader=link)
    tables.add(ReplacedLink(secret=old.secret))
    tables.change(old, secret=secret)


def _changes(
    tables: Tables, settings: Settings, case: Case, truth: Truth, position: int
) -> list[TruthChange]:
    old, new = (truth_label(each) or "" for each in (case.truth, truth.of(position, case.truth)))
    found = [TruthChange(case.source, "truth", old, new)]
    if settings.mode == "teaching" and (given := truth.lessons.get(position)):
        stored = lesson_of(tables, case.number)
        found += [
            TruthChange(
                case.source, "diagnosis", stored.diagnosis, given.diagnosis or stored.diagnosis
            ),
            TruthChange(case.source, "note", stored.note, given.note or stored.note),
        ]
    return [change for change in found if change.old != change.new]


def _record(tables: Tables, number: int, change: TruthChange) -> None:
    if change.field != "truth":
        tables.add(lesson_of(tables, number).model_copy(update={change.field: change.new}))
    detail = f"from {change.old or 'unknown'} to {change.new or 'unknown'}"
    tables.add(Event(who=LEAD, action=f"changed the {change.field}", case=number, detail=detail))


def _cases_done(tables: Tables) -> Counter[int]:
    """By reader."""
    last_phase = PHASES_OF[settings_of(tables).mode][-1]
    return Counter(read.reader for read in tables.all(Read, phase=last_phase, correction=""))


def _preview(case: Case) -> dict[str, Any]:
    return case.outline() | {"rows": case.rows, "columns": case.columns}
