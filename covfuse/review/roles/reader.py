"""All that a reader's link can see and do. The blinding is enforced here."""

import hashlib
from collections import defaultdict
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from covfuse.errors import InputError
from covfuse.review.answers import answer_text, stored_answer
from covfuse.review.errors import NotAllowed
from covfuse.review.stats.study import Phase
from covfuse.review.storage.case_file import ModelResult, open_case
from covfuse.review.storage.database import Tables
from covfuse.review.storage.records import (
    PHASES_OF,
    Answer,
    Case,
    Event,
    Mode,
    Note,
    Read,
    Reader,
    Status,
)
from covfuse.review.storage.session import Cropped, Session, find_case, settings_of
from covfuse.review.validation import Value
from covfuse.scans.slice import Slice

MAX_CORRECTIONS = 50
"""Of one read."""


class Submission(Value):
    phase: Phase
    answer: Answer
    seconds: Annotated[float, Field(ge=0, le=1e7)] | None = None
    correction: Note = ""
    """The reason, if this corrects a locked read."""


class StatusChange(Value):
    skipped: bool | None = None
    flag: Note | None = None


def reading_order(cases: list[Case], seed: str, reader: int) -> list[Case]:
    """Sorted by a hash, since a library's shuffle may change between releases."""
    return sorted(
        cases, key=lambda c: hashlib.sha256(f"{seed} {reader} {c.number}".encode()).digest()
    )


class ReaderAccess:
    def __init__(self, session: Session, reader: int) -> None:
        self.session = session
        self.number = reader

    def worklist(self) -> dict[str, Any]:
        with self.session.reading() as tables:
            settings = settings_of(tables)
            (reader,) = tables.all(Reader, number=self.number)
            is_alone = reader.is_lead and len(tables.all(Reader)) == 1
            cases = reading_order(tables.all(Case), settings.seed, self.number)
            statuses = {status.case: status for status in tables.all(Status, reader=self.number)}
            reads = defaultdict(list)
            for read in tables.all(Read, reader=self.number):
                reads[read.case].append(read)
        self.session.confirm(self.number)
        return {
            "session": settings.name,
            "mode": settings.mode,
            "reader": reader.name,
            "is_lead": reader.is_lead,
            "is_alone": is_alone,
            "has_ended": reader.has_ended,
            "cases": [
                _item(case, settings.mode, reads[case.number], statuses.get(case.number))
                for case in cases
            ],
        }

    def item(self, number: int) -> dict[str, Any]:
        """One line of the worklist: the case, this reader's own entries and the phase now due."""
        with self.session.reading() as tables:
            case, mode = find_case(tables, number), settings_of(tables).mode
            reads = tables.all(Read, reader=self.number, case=number)
            status = tables.last(Status, reader=self.number, case=number)
        self.session.confirm(self.number)
        return _item(case, mode, reads, status)

    def lead_key(self) -> str:
        """For a lead who is the only reader, once there is nothing left to be blinded for."""
        with self.session.reading() as tables:
            readers, last_phase = tables.all(Reader), PHASES_OF[settings_of(tables).mode][-1]
            done = tables.all(Read, reader=self.number, phase=last_phase, correction="")
            has_finished = readers[0].has_ended or len(done) == len(tables.all(Case))
        if len(readers) > 1 or not readers[0].is_lead or not has_finished:
            raise NotAllowed("The results are on the lead's page.")
        self.session.confirm(self.number)
        return self.session.lead_key()

    def scan(self, number: int, index: int) -> Cropped[Slice]:
        return self.session.scan(number, index)

    def model_result(self, number: int) -> ModelResult:
        self._require_unblinded(number)
        return self.session.case_file(number).model_result()

    def maps(self, number: int, index: int) -> Cropped[dict[str, np.ndarray]]:
        self._require_unblinded(number)
        return self.session.maps(number, index)

    def submit(self, number: int, submission: Submission) -> dict[str, Any]:
        """Lock a read or add a correction. Sending the same again changes nothing."""
        phase, correction = submission.phase, submission.correction
        with self.session.writing(self.number) as tables:
            reader, case = self.active_reader(tables), find_case(tables, number)
            self._require_reached(tables, number, phase)
            mode = settings_of(tables).mode
            if correction and mode == "teaching":
                raise NotAllowed("You have seen the truth, so this read can't be corrected.")
            # Only now may the result be touched: an error must not depend on it while blinded.
            file = open_case(self.session.cases_folder / case.file)
            saw_maps = phase == "after" and file.model_result().has_maps
            answer = stored_answer(submission.answer, case, saw_maps=saw_maps)
            earlier = tables.all(Read, reader=self.number, case=number, phase=phase)
            if _is_new(answer, correction, earlier):
                read = Read(
                    reader=self.number,
                    case=number,
                    phase=phase,
                    answer=answer,
                    seconds=None if correction else submission.seconds,
                    correction=correction,
                )
                when = f" {phase} the model" if mode == "blinded" else ""
                action = f"{'corrected' if correction else 'locked'} the read{when}"
                detail = answer_text(answer) + (correction and f". Reason: {correction}")
                tables.add(read, Event(who=reader.name, action=action, case=number, detail=detail))
                self._change_status(tables, reader, number, StatusChange(skipped=False))
        return self.item(number)

    def set_status(self, number: int, change: StatusChange) -> dict[str, Any]:
        """Skip a case, or flag it for the lead. An empty flag takes the flag away."""
        with self.session.writing(self.number) as tables:
            find_case(tables, number)
            self._change_status(tables, self.active_reader(tables), number, change)
        return self.item(number)

    def _change_status(
        self, tables: Tables, reader: Reader, number: int, change: StatusChange
    ) -> None:
        old = tables.last(Status, reader=self.number, case=number)
        old = old or Status(reader=self.number, case=number)
        new = old.model_copy(update=change.model_dump(exclude_none=True))
        if new != old:
            tables.add(new)
        if new.skipped and not old.skipped:
            tables.add(Event(who=reader.name, action="skipped", case=number))
        if new.flag != old.flag:
            action = "flagged" if new.flag else "removed the flag"
            tables.add(Event(who=reader.name, action=action, case=number, detail=new.flag))

    def active_reader(self, tables: Tables) -> Reader:
        (reader,) = tables.all(Reader, number=self.number)
        if reader.has_ended:
            raise NotAllowed("Your reading ended when you opened the results.")
        return reader

    def locked_read(self, tables: Tables, number: int) -> Read:
        """This reader's first read of a case. Without one, nothing about the case may be shown."""
        reads = tables.all(Read, reader=self.number, case=number)
        if not reads:
            raise NotAllowed("Lock your own read first.")
        return reads[0]

    def _require_reached(self, tables: Tables, number: int, phase: Phase) -> None:
        phases = PHASES_OF[settings_of(tables).mode]
        if phase not in phases:
            raise NotAllowed(f"This session has no read of the phase “{phase}”.")
        if phase != phases[0]:
            self.locked_read(tables, number)

    def _require_unblinded(self, number: int) -> None:
        with self.session.reading() as tables:
            find_case(tables, number)
            mode = settings_of(tables).mode
            if mode == "unassisted":
                raise NotAllowed("This session never shows the model.")
            if mode != "assisted":
                self.locked_read(tables, number)
        self.session.confirm(self.number)


def _is_new(answer: Answer, correction: str, earlier: list[Read]) -> bool:
    """False for a repeat. Raises if the entry is neither a repeat nor allowed."""
    if not correction:
        if earlier and earlier[0].answer != answer:
            raise NotAllowed(
                "This read is already locked with another answer, perhaps in another tab. "
                "It can't be changed, but you can add a correction."
            )
        return not earlier
    if not earlier:
        raise NotAllowed("There is no locked read to correct.")
    if earlier[-1].answer == answer:
        if earlier[-1].correction == correction:
            return False
        raise InputError("The correction is the same as your latest answer.")
    if len(earlier) > MAX_CORRECTIONS:
        raise InputError(f"A read can be corrected {MAX_CORRECTIONS} times at most.")
    return True


def _item(case: Case, mode: Mode, reads: list[Read], status: Status | None) -> dict[str, Any]:
    locked = {read.phase for read in reads}
    return case.outline() | {
        "due": next((phase for phase in PHASES_OF[mode] if phase not in locked), None),
        "skipped": bool(status and status.skipped),
        "flag": status.flag if status else "",
        "reads": [
            {"phase": r.phase, "answer": r.answer.model_dump(), "correction": r.correction}
            for r in reads
        ],
    }
