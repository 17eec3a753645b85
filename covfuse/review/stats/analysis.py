"""Computes every result of a reader study."""

from collections import Counter, defaultdict

import numpy as np

from covfuse.review.stats.accuracy import MEASURES, Measure, estimates, statistics, why_none
from covfuse.review.stats.agreement import fleiss, pairwise
from covfuse.review.stats.disagreements import find_disagreements
from covfuse.review.stats.random_readers import (
    Change,
    Mean,
    change_over_readers,
    mean_over_readers,
)
from covfuse.review.stats.ratings import PhaseRatings, Ratings, only, present, tabulate
from covfuse.review.stats.results import (
    ModelResults,
    PhaseResults,
    Quartiles,
    ReaderResults,
    Results,
)
from covfuse.review.stats.study import PHASES, Study
from covfuse.review.stats.switches import count_switches


def analyse(study: Study) -> Results:
    """Missing reads are left out, and a statistic that can't be had says why."""
    ratings, has_model = tabulate(study), bool(study.model)
    return Results(
        name=study.name,
        model_version=study.model_version,
        positive_from=study.positive_from,
        auc_from=ratings.suspicion_from,
        readers=ratings.readers,
        cases=len(ratings.cases),
        covid_cases=int((ratings.truth == 1).sum()),
        non_covid_cases=int((ratings.truth == 0).sum()),
        before=_phase(ratings, ratings.phases["before"]),
        after=_phase(ratings, ratings.phases["after"]),
        change=_change(ratings),
        switches=count_switches(ratings, slice(None), has_model),
        switches_by_reader={
            reader: count_switches(ratings, row, has_model)
            for row, reader in enumerate(ratings.readers)
        },
        model=_model(study, ratings) if has_model else None,
        map_usefulness=_map_usefulness(study),
        disagreements=find_disagreements(study, ratings),
        ratings=ratings,
        phase_titles=study.phase_titles,
        has_both_phases=study.phases == PHASES,
    )


def _phase(ratings: Ratings, reads: PhaseRatings) -> PhaseResults:
    found = {
        row: statistics(reads.call[row], reads.suspicion[row], ratings.truth)
        for row in np.flatnonzero(present(reads.answered).any(axis=1))
    }
    mean_accuracy = {}
    for measure in MEASURES:
        each = [reader[measure] for reader in found.values() if measure in reader]
        why = why_none(measure, ratings.truth)
        mean_accuracy[measure] = mean_over_readers(each) if each else Mean(note=why)
    kappa = fleiss(reads.corads)
    return PhaseResults(
        reads=int(present(reads.answered).sum()),
        uninterpretable=int((reads.answered == 0).sum()),
        fleiss_kappa=kappa.value,
        fleiss_kappa_interval=kappa.interval,
        fleiss_kappa_cases=kappa.cases,
        fleiss_kappa_note=kappa.note,
        cohen_kappa=pairwise(ratings.readers, reads.corads),
        mean_accuracy=mean_accuracy,
        seconds=_quartiles(reads.seconds),
        readers={
            ratings.readers[row]: ReaderResults(
                reads=int(present(reads.answered[row]).sum()),
                uninterpretable=int((reads.answered[row] == 0).sum()),
                accuracy=estimates(reader, ratings.truth),
                seconds=_quartiles(reads.seconds[row]),
            )
            for row, reader in found.items()
        },
    )


def _change(ratings: Ratings) -> dict[Measure, Change]:
    both = (ratings.phases["before"], ratings.phases["after"])
    paired = present(both[0].call) & present(both[1].call)
    readers = [
        [statistics(p.call[row], p.suspicion[row], only(paired[row], ratings.truth)) for p in both]
        for row in range(len(ratings.readers))
    ]
    unpaired = "No reader has answered a case both before and after seeing the model."
    changes = {}
    for measure in MEASURES:
        pairs = [(old[measure], new[measure]) for old, new in readers if measure in old]
        why = why_none(measure, ratings.truth) if paired.any() else unpaired
        nothing = Change(None, None, Mean(note=why), None)
        changes[measure] = change_over_readers(pairs) if pairs else nothing
    return changes


def _model(study: Study, ratings: Ratings) -> ModelResults:
    truth, call = ratings.truth, ratings.model_call
    undecided = ~present(call) & np.array([case in study.model for case in ratings.cases])
    lenient, strict = (
        estimates(statistics(calls, ratings.model_p_covid, truth), truth)
        for calls in (call, np.where(undecided, 1 - truth, call))
    )
    del strict["auc"]
    return ModelResults(dict(Counter(c.verdict for c in study.model.values())), lenient, strict)


def _map_usefulness(study: Study) -> dict[str, Quartiles]:
    marks = defaultdict(list)
    for read in study.reads:
        for backbone, mark in read.map_usefulness.items():
            marks[backbone].append(mark)
    summaries = {backbone: _quartiles(np.array(each, float)) for backbone, each in marks.items()}
    return {backbone: summary for backbone, summary in summaries.items() if summary}


def _quartiles(values: np.ndarray) -> Quartiles | None:
    known = values[present(values)]
    return (
        Quartiles(len(known), *np.percentile(known, (25, 50, 75)).tolist()) if len(known) else None
    )
