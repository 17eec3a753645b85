"""What a session holds. These records are also the archive's format."""

import secrets
from collections.abc import Sequence
from datetime import datetime, timezone
from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    Field,
    StringConstraints,
    model_validator,
)

from covfuse.errors import InputError
from covfuse.model.prediction import Verdict
from covfuse.review.stats.study import DEFAULT_POSITIVE_FROM, Phase
from covfuse.review.validation import Value

MAX_CASES = 5_000
MAX_READERS = 100
MAX_NOTE_CHARACTERS = 5_000
LEAD = "Lead"
"""The lead's name, in the audit trail and as a reader."""

Mode = Literal["blinded", "unassisted", "assisted", "teaching"]
PHASES_OF: dict[Mode, tuple[Phase, ...]] = {
    "blinded": ("before", "after"),
    "unassisted": ("before",),
    "assisted": ("after",),
    "teaching": ("teaching",),
}
Backbone = Literal["vgg16", "resnet50"]

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Note = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_NOTE_CHARACTERS)]
Number = Annotated[int, Field(ge=1, le=1_000_000)]
Share = Annotated[float, Field(ge=0, le=1)]
Grade = Annotated[int, Field(ge=0, le=5)]
PositiveFrom = Annotated[int, Field(ge=2, le=5)]
Secret = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]
Time = Annotated[str, StringConstraints(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\+00:00$")]


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


def new_secret() -> str:
    return secrets.token_hex(16)


class Record(Value):
    """A row of the database."""

    table: ClassVar[str]
    json_columns: ClassVar[tuple[str, ...]] = ()


class Region(Value):
    """In shares of an image's width and height."""

    left: Share = 0
    top: Share = 0
    right: Share = 1
    bottom: Share = 1

    @model_validator(mode="after")
    def _has_area(self) -> "Region":
        if self.left >= self.right or self.top >= self.bottom:
            raise ValueError("is empty")
        return self

    def outward(self, x: float, y: float) -> tuple[float, float]:
        """A point in shares of this box, as shares of the image around it."""
        return self.left + x * (self.right - self.left), self.top + y * (self.bottom - self.top)


class Mark(Value):
    """In shares of the image as it was uploaded, so that no crop can move it."""

    slice: int = Field(ge=0)
    x: Share
    y: Share


class Settings(Record):
    table = "settings"
    json_columns = ("upload_notes", "truth_notes", "grouping_notes")

    name: Name
    mode: Mode
    model_version: str
    seed: str = Field(default_factory=new_secret)
    """Decides each reader's order."""
    created: Time = Field(default_factory=now)
    positive_from: PositiveFrom = DEFAULT_POSITIVE_FROM
    upload_notes: tuple[str, ...] = ()
    """The files that were left out, and why."""
    truth_notes: tuple[str, ...] = ()
    """Where the truth came from, and the rows that matched no case."""
    grouping_notes: tuple[str, ...] = ()
    """The pictures that a guess joined into one case."""


class Case(Record):
    table = "cases"
    json_columns = ("kept",)

    number: Number
    """Drawn at random, so it says nothing of the upload's order."""
    file: str = Field(pattern=r"^[0-9a-f]{32}\.zip$")
    slices: Number
    rows: Number
    columns: Number
    is_oriented: bool
    is_whole_series: bool
    kept: Region = Region()
    """What cropping has left of the image as it was uploaded."""
    revision: int = Field(default=0, ge=0, le=1_000_000)
    """How often it was cropped or blanked. Pixels from another revision must not be shown."""
    source: str
    """The file or folder in the upload. This and the fields below never reach a reader."""
    upload_order: int = Field(ge=0, le=1_000_000)
    patient: str = ""
    truth: bool | None = None
    verdict: Verdict
    p_covid: Share | None = None

    @property
    def name(self) -> str:
        return case_name(self.number)

    def outline(self) -> dict[str, Any]:
        """All that anyone may know of a case before reading it."""
        fields = {"number", "slices", "is_oriented", "is_whole_series", "revision"}
        return {"name": self.name, **self.model_dump(include=fields)}


def case_name(number: int) -> str:
    return f"Case {number:03}"


class Reader(Record):
    table = "readers"

    number: Number
    name: Name
    has_ended: bool = False
    """A lead who reads can read no more once the results have been opened."""

    @property
    def is_lead(self) -> bool:
        return self.name == LEAD


def check_reader_names(new: Sequence[str], existing: Sequence[str] = ()) -> None:
    taken = {name.casefold() for name in (LEAD, *existing)}
    for name in new:
        if name.casefold() in taken:
            raise InputError(f"The name “{name}” is taken. Give each reader a name of their own.")
        taken.add(name.casefold())
    if len(new) + len(existing) > MAX_READERS:
        raise InputError(f"A session has {MAX_READERS} readers at most.")


class Link(Record):
    table = "links"

    reader: int
    """0 for the lead."""
    secret: str = Field(default_factory=new_secret, repr=False)


class ReplacedLink(Record):
    """Kept so that its holder is told what happened, and is not taken for someone guessing."""

    table = "replaced_links"

    secret: str = Field(repr=False)


class Answer(Value):
    corads: Grade
    score: Annotated[float, Field(ge=0, le=100)] | None = None
    """The likelihood of COVID. None with CO-RADS 0."""
    rsna: Literal["typical", "indeterminate", "atypical", "negative"] | None = None
    lobes: tuple[Grade, Grade, Grade, Grade, Grade] | None = None
    """Right upper, middle and lower, then left upper and lower."""
    mark: Mark | None = None
    note: Note = ""
    map_usefulness: dict[Backbone, Annotated[int, Field(ge=1, le=5)]] = Field(default_factory=dict)


class Read(Record):
    """Never changed once stored."""

    table = "reads"
    json_columns = ("answer",)

    reader: Number
    case: Number
    phase: Phase
    answer: Answer
    seconds: Annotated[float, Field(ge=0)] | None = None
    correction: Note = ""
    """Why this entry corrects an earlier one. Empty for a first read."""
    at: Time = Field(default_factory=now)


class Status(Record):
    """What a reader has said about a case besides reading it."""

    table = "statuses"

    reader: Number
    case: Number
    skipped: bool = False
    flag: Note = ""
    """Why the lead should look at the case. Empty if it is not flagged."""


class Consensus(Record):
    """The latest for a case stands."""

    table = "consensus"

    case: Number
    corads: Grade
    note: Note = ""
    model_seen: bool
    at: Time = Field(default_factory=now)


class Unblinding(Record):
    """The lead has had the model's result for a case, so its consensus read is not blinded."""

    table = "unblindings"

    case: Number | None
    """None for every case."""


class LessonContent(Value):
    diagnosis: Note = ""
    note: Note = ""
    mark: Mark | None = None


class Lesson(LessonContent, Record):
    """What a resident is shown after locking a read, besides the truth and the model."""

    table = "lessons"
    json_columns = ("mark",)

    case: Number


class Replay(Record):
    """A resident's later try at a missed case. It is never scored."""

    table = "replays"
    json_columns = ("answer",)

    reader: Number
    case: Number
    answer: Answer
    at: Time = Field(default_factory=now)


class Event(Record):
    """A line of the audit trail, for people to read."""

    table = "events"

    who: str
    action: str
    case: Number | None = None
    detail: str = ""
    at: Time = Field(default_factory=now)
