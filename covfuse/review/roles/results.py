"""What the lead's link shows of the answers: results, consensus reads and the audit trail."""

from typing import Any

import numpy as np

from covfuse.review.answers import shared_call, standing_reads
from covfuse.review.errors import NotAllowed
from covfuse.review.storage.case_file import ModelResult
from covfuse.review.storage.contents import Contents
from covfuse.review.storage.database import Tables
from covfuse.review.storage.records import (
    LEAD,
    Consensus,
    Event,
    Grade,
    Note,
    Read,
    Reader,
    Status,
    Unblinding,
)
from covfuse.review.storage.session import LEAD_LINK, Cropped, Session, find_case, settings_of
from covfuse.review.validation import Value


class ConsensusAnswer(Value):
    corads: Grade
    note: Note = ""


def end_own_reading(session: Session) -> None:
    """A lead who reads gives up reading, for good, to see the results."""
    with session.writing(LEAD_LINK) as tables:
        if reader := tables.last(Reader, name=LEAD, has_ended=False):
            tables.change(reader, has_ended=True)
            tables.add(Event(who=LEAD, action="ended their own reading"))


def note_export(session: Session, name: str) -> None:
    """After an export that holds the model's results, no consensus read counts as blinded."""
    exported = Event(who=LEAD, action="exported the model's results", detail=name)
    session.note(Unblinding(case=None), exported)


class ResultsAccess:
    def __init__(self, session: Session) -> None:
        """Refuses a lead who can still read."""
        self.session = session
        with session.reading() as tables:
            if tables.all(Reader, name=LEAD, has_ended=False):
                raise NotAllowed("You are a reader too. End your reading to see the results.")
        session.confirm(LEAD_LINK)

    def contents(self) -> Contents:
        return Contents.of(self.session)

    def set_positive_from(self, corads: int) -> None:
        with self.session.writing(LEAD_LINK) as tables:
            settings = settings_of(tables)
            if corads != settings.positive_from:
                tables.change(settings, positive_from=corads)
                detail = f"CO-RADS {corads} or more"
                tables.add(Event(who=LEAD, action="changed what counts as positive", detail=detail))

    def case(self, number: int) -> dict[str, Any]:
        """A case with every reader's answer, but not yet the model's or the truth."""
        with self.session.reading() as tables:
            case = find_case(tables, number)
            names = {reader.number: reader.name for reader in tables.all(Reader)}
            reads = standing_reads(tables.all(Read, case=number), settings_of(tables).mode)
            statuses = tables.all(Status, case=number)
            consensus = tables.last(Consensus, case=number)
        return case.outline() | {
            "reads": [
                {"reader": names[r.reader], "phase": r.phase, "answer": r.answer.model_dump()}
                for r in sorted(reads, key=lambda read: read.reader)
            ],
            "flags": [{"reader": names[s.reader], "flag": s.flag} for s in statuses if s.flag],
            "consensus": consensus and consensus.model_dump(),
        }

    def reveal(self, number: int) -> tuple[ModelResult, bool | None, str]:
        """The model's result, the truth and the source's name. The audit trail notes the look."""
        with self.session.writing(LEAD_LINK) as tables:
            case = find_case(tables, number)
            if not tables.all(Unblinding, case=number):
                looked = Event(who=LEAD, action="looked at the model and the truth", case=number)
                tables.add(Unblinding(case=number), looked)
        return self.session.case_file(number).model_result(), case.truth, case.source

    def maps(self, number: int, index: int) -> Cropped[dict[str, np.ndarray]]:
        with self.session.reading() as tables:
            find_case(tables, number)
            if not tables.all(Unblinding, case=number):
                raise NotAllowed("Show the model's result first.")
        return self.session.maps(number, index)

    def give_consensus(self, number: int, given: ConsensusAnswer) -> None:
        """Store a consensus read. It replaces an earlier one, which stays in the audit trail."""
        with self.session.writing(LEAD_LINK) as tables:
            find_case(tables, number)
            latest = tables.last(Consensus, case=number)
            if latest and (latest.corads, latest.note) == (given.corads, given.note):
                return
            seen = _model_seen(tables, number)
            detail = f"CO-RADS {given.corads}" + (given.note and f", note: {given.note}")
            tables.add(
                Consensus(case=number, corads=given.corads, note=given.note, model_seen=seen),
                Event(who=LEAD, action="gave a consensus read", case=number, detail=detail),
            )


def _model_seen(tables: Tables, number: int) -> bool:
    """Whether the model's call on a case can have reached its consensus read."""
    settings = settings_of(tables)
    reads = standing_reads(tables.all(Read, case=number), settings.mode)
    return (
        settings.mode != "unassisted"
        or any(seen.case in (None, number) for seen in tables.all(Unblinding))
        # Where readers agree, the list of disagreements tells whether the model does too.
        or shared_call(reads, settings.positive_from) is not None
    )
