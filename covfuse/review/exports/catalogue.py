"""The files that a lead can save from a session's results."""

from collections.abc import Callable
from dataclasses import dataclass

from covfuse.reports.csv_file import csv_bytes
from covfuse.review.exports.labels import training_set
from covfuse.review.exports.pdf import results_pdf
from covfuse.review.exports.reads import imrmc_input, reads_csv
from covfuse.review.stats.analysis import analyse
from covfuse.review.stats.study import truth_label
from covfuse.review.storage.contents import Contents
from covfuse.review.storage.records import case_name
from covfuse.review.storage.session import Session


@dataclass(frozen=True)
class Export:
    write: Callable[[Session, Contents], bytes]
    shows_model: bool


def _report(session: Session, contents: Contents) -> bytes:
    study = contents.study()
    return results_pdf(study, analyse(study))


def _case_key(session: Session, contents: Contents) -> bytes:
    consensus = {number: given.corads for number, given in contents.standing_consensus().items()}
    columns = (
        "case",
        "file",
        "slices",
        "truth",
        "model_verdict",
        "model_p_covid",
        "consensus_corads",
    )
    rows = (
        (
            c.name,
            c.source,
            c.slices,
            truth_label(c.truth),
            c.verdict,
            c.p_covid,
            consensus.get(c.number),
        )
        for c in contents.cases
    )
    return csv_bytes(columns, rows)


def _audit_trail(session: Session, contents: Contents) -> bytes:
    rows = (
        (event.at, event.who, event.action, event.case and case_name(event.case), event.detail)
        for event in contents.events
    )
    return csv_bytes(("time", "who", "action", "case", "detail"), rows)


EXPORTS = {
    "report.pdf": Export(_report, shows_model=True),
    "reads.csv": Export(lambda _, contents: reads_csv(contents.study()), shows_model=True),
    "reads.imrmc": Export(lambda _, contents: imrmc_input(contents.study()), shows_model=False),
    "labels.zip": Export(training_set, shows_model=False),
    "cases.csv": Export(_case_key, shows_model=True),
    "audit.csv": Export(_audit_trail, shows_model=False),
}
