"""Which of a reader's entries counts, and how an answer is checked and worded."""

from collections.abc import Iterable

from covfuse.errors import InputError
from covfuse.review.stats.study import Phase
from covfuse.review.storage.case_file import BACKBONES
from covfuse.review.storage.records import PHASES_OF, Answer, Case, Mark, Mode, Read, Reader, Status


def standing_reads(reads: Iterable[Read], mode: Mode) -> list[Read]:
    """One read for each reader, case and phase, with the first entry's time.

    The latest correction stands, except of a blinded read: by then the model had been seen.
    """
    standing: dict[tuple[int, int, Phase], Read] = {}
    for read in reads:
        key = read.reader, read.case, read.phase
        first = standing.setdefault(key, read)
        if read.correction and read.phase == PHASES_OF[mode][-1]:
            standing[key] = read.model_copy(update={"seconds": first.seconds})
    return list(standing.values())


def call_of(answer: Answer, positive_from: int) -> bool | None:
    """Whether an answer is positive. CO-RADS 0 is neither positive nor negative."""
    return answer.corads >= positive_from if answer.corads else None


def shared_call(reads: Iterable[Read], positive_from: int) -> bool | None:
    """The call that all the reads make, if there is one."""
    calls = {call_of(read.answer, positive_from) for read in reads}
    return calls.pop() if len(calls) == 1 else None


def flags_by_case(statuses: Iterable[Status], readers: Iterable[Reader]) -> dict[int, list[str]]:
    names = {reader.number: reader.name for reader in readers}
    flags: dict[int, list[str]] = {}
    for status in statuses:
        if status.flag:
            flags.setdefault(status.case, []).append(f"{names[status.reader]}: {status.flag}")
    return flags


def stored_answer(answer: Answer, case: Case, *, saw_maps: bool) -> Answer:
    """Check an answer against its case."""
    if answer.corads and answer.score is None:
        raise InputError("Give the likelihood of COVID, from 0 to 100.")
    if answer.lobes and not case.is_whole_series:
        raise InputError("Lobar severity can be scored on a whole series only.")
    if saw_maps and set(answer.map_usefulness) != set(BACKBONES):
        raise InputError("Rate the usefulness of both maps.")
    if answer.map_usefulness and not saw_maps:
        raise InputError("No map was shown for this read, so none can be rated.")
    score = answer.score if answer.corads else None
    return answer.model_copy(update={"mark": stored_mark(answer.mark, case), "score": score})


def stored_mark(mark: Mark | None, case: Case) -> Mark | None:
    if mark is None:
        return None
    if mark.slice >= case.slices:
        raise InputError(f"The mark is on slice {mark.slice + 1}, which {case.name} lacks.")
    return Mark(slice=mark.slice, x=round(mark.x, 5), y=round(mark.y, 5))


def answer_text(answer: Answer) -> str:
    """An answer in one line, for the audit trail."""
    mark = answer.mark
    parts = [
        f"CO-RADS {answer.corads}",
        answer.score is not None and f"likelihood {answer.score:g}",
        answer.rsna and f"RSNA {answer.rsna}",
        answer.lobes and f"lobes {' '.join(map(str, answer.lobes))}",
        mark and f"mark on slice {mark.slice + 1} at {mark.x:.3f} {mark.y:.3f}",
        *(f"{name} map {rating}" for name, rating in answer.map_usefulness.items()),
        answer.note and f"note: {answer.note}",
    ]
    return ", ".join(part for part in parts if part)
