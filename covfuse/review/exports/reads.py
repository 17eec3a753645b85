"""A study's reads for other programs: CSV, and the input of the FDA's iMRMC."""

from urllib.parse import quote_plus

import numpy as np

from covfuse.errors import InputError
from covfuse.reports.csv_file import csv_bytes
from covfuse.review.stats.ratings import present, tabulate
from covfuse.review.stats.study import Study, truth_label

_COLUMNS = (
    *("reader", "case", "phase", "corads", "score", "truth", "seconds"),
    *("model_verdict", "model_p_covid"),
)


def reads_csv(study: Study) -> bytes:
    """One row for each read, which `covfuse review stats` reads back."""
    backbones = list(dict.fromkeys(name for read in study.reads for name in read.map_usefulness))
    more_columns = list(dict.fromkeys(name for read in study.reads for name in read.more_columns))
    rows = []
    for read in study.reads:
        model = study.model.get(read.case)
        rows.append(
            [
                *(read.reader, read.case, read.phase, read.corads, read.score),
                *(truth_label(study.truth.get(read.case)), read.seconds),
                *((model.verdict, model.p_covid) if model else (None, None)),
                *map(read.map_usefulness.get, backbones),
                *map(read.more_columns.get, more_columns),
            ]
        )
    return csv_bytes(
        [*_COLUMNS, *(f"usefulness_{name}" for name in backbones), *more_columns], rows
    )


def imrmc_input(study: Study) -> bytes:
    """The phases are its modalities. Uninterpretable reads and cases with no truth are left out."""
    ratings = tabulate(study)
    reads = [
        (_id("R", ratings.readers[row]), column, phase, float(rated.suspicion[row, column]))
        for phase, rated in ratings.phases.items()
        for row, column in np.argwhere(present(rated.suspicion) & present(ratings.truth))
    ]
    cases = {column: _id("C", ratings.cases[column]) for _, column, _, _ in reads}
    covid_cases = sum(int(ratings.truth[column]) for column in cases)
    if not 0 < covid_cases < len(cases):
        raise InputError(
            "iMRMC needs reads of cases known to be COVID and of cases known not to be. "
            "Add the truth, or read more cases."
        )
    lines = [
        f"covfuse reader study, ranked by {ratings.suspicion_from}",
        f"N0: {len(cases) - covid_cases}",
        f"N1: {covid_cases}",
        f"NR: {len({reader for reader, _, _, _ in reads})}",
        f"NM: {len({phase for _, _, phase, _ in reads})}",
        "BEGIN DATA:",
        *(f"-1,{cases[column]},0,{int(ratings.truth[column])}" for column in sorted(cases)),
        *(f"{reader},{cases[column]},{phase},{score}" for reader, column, phase, score in reads),
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def _id(kind: str, name: str) -> str:
    """iMRMC splits at commas, drops spaces, and takes reader -1 for the truth."""
    return f"{kind}_{quote_plus(name)}"
