"""Every record of a session at one moment, and the study that they make."""

from pydantic import Field

from covfuse.review.answers import standing_reads
from covfuse.review.stats.study import ModelCall, ReadRow, Study
from covfuse.review.storage.database import R
from covfuse.review.storage.formats import FORMAT_VERSION, implied_records
from covfuse.review.storage.records import (
    PHASES_OF,
    Case,
    Consensus,
    Event,
    Lesson,
    Read,
    Reader,
    Record,
    Replay,
    Settings,
    Status,
    Unblinding,
    case_name,
)
from covfuse.review.storage.session import Session, settings_of
from covfuse.review.validation import Value

LOBES = ("right_upper", "right_middle", "right_lower", "left_upper", "left_lower")


class Contents(Value):
    """The links are left out, so that a copy opens nothing."""

    format_version: int = FORMAT_VERSION
    settings: Settings
    cases: list[Case]
    readers: list[Reader]
    reads: list[Read]
    statuses: list[Status]
    consensus: list[Consensus]
    events: list[Event]
    unblindings: list[Unblinding] = Field(default_factory=list)
    lessons: list[Lesson] = Field(default_factory=list)
    replays: list[Replay] = Field(default_factory=list)

    @classmethod
    def of(cls, session: Session) -> "Contents":
        deferred = session.deferred

        def every(kind: type[R]) -> list[R]:
            return tables.all(kind) + [record for record in deferred if isinstance(record, kind)]

        with session.reading() as tables:
            return cls(
                settings=settings_of(tables),
                cases=every(Case),
                readers=every(Reader),
                reads=every(Read),
                statuses=every(Status),
                consensus=every(Consensus),
                events=every(Event),
                unblindings=every(Unblinding),
                lessons=every(Lesson),
                replays=every(Replay),
            )

    def records(self) -> list[Record]:
        """In the current format, each after those that it refers to."""
        return [
            *(self.settings, *self.cases, *self.readers),
            *(*self.reads, *self.statuses, *self.consensus, *self.events),
            *(*self.unblindings, *self.lessons, *self.replays),
            *implied_records(self.format_version, self.events),
        ]

    def standing_reads(self) -> list[Read]:
        return standing_reads(self.reads, self.settings.mode)

    def standing_consensus(self) -> dict[int, Consensus]:
        return {consensus.case: consensus for consensus in self.consensus}

    def reader_names(self) -> dict[int, str]:
        return {reader.number: reader.name for reader in self.readers}

    def study(self) -> Study:
        names = self.reader_names()
        flags = {(status.reader, status.case): status.flag for status in self.statuses}
        reads = sorted(self.standing_reads(), key=lambda read: (read.reader, read.case))
        return Study(
            reads=[_row(r, names[r.reader], flags.get((r.reader, r.case), "")) for r in reads],
            truth={case.name: case.truth for case in self.cases if case.truth is not None},
            model={case.name: ModelCall(case.verdict, case.p_covid) for case in self.cases},
            positive_from=self.settings.positive_from,
            consensus={case_name(n): c.corads for n, c in self.standing_consensus().items()},
            phases=PHASES_OF[self.settings.mode],
            name=self.settings.name,
            model_version=self.settings.model_version,
        )


def _row(read: Read, reader: str, flag: str) -> ReadRow:
    answer, mark = read.answer, read.answer.mark
    lobes = answer.lobes or (None,) * len(LOBES)
    return ReadRow(
        reader=reader,
        case=case_name(read.case),
        phase=read.phase,
        corads=answer.corads,
        score=answer.score,
        seconds=read.seconds,
        map_usefulness=dict(answer.map_usefulness.items()),
        more_columns={
            "rsna": answer.rsna,
            "severity": sum(answer.lobes) if answer.lobes else None,
            **dict(zip(LOBES, lobes, strict=True)),
            "mark_slice": mark.slice + 1 if mark else None,
            "mark_x": mark.x if mark else None,
            "mark_y": mark.y if mark else None,
            "note": answer.note,
            "flag": flag,
            "correction": read.correction,
            "locked_at": read.at,
        },
    )
