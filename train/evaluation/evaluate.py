"""Scores a model on one labelled data set."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from covfuse.errors import InputError
from covfuse.model.bundle.schema import Figure
from train.data.sample import Sample
from train.evaluation import measures
from train.evaluation.cohorts import Cohort, by_severity
from train.evaluation.leaks import Reference, check_leaks
from train.evaluation.notes import data_notes, leak_notes
from train.evaluation.outcomes import predict_samples
from train.evaluation.stability import stability_figures

if TYPE_CHECKING:
    from covfuse.model.model import Model


@dataclass(frozen=True, eq=False)
class Evaluation:
    model: "Model"
    cohort: Cohort
    figures: list[Figure]
    duplicates: list[tuple[Path, Path]]
    notes: list[str]


def evaluate(
    model: "Model",
    samples: Sequence[Sample],
    trained_on: Sequence[Sample] = (),
    *,
    exports: bool = False,
) -> Evaluation:
    if all(sample.is_covid is None for sample in samples):
        raise InputError("No slice has a label. Write COVID or non-COVID in the label column.")
    # Read first, so that a bad training file does not throw the scoring away.
    training = Reference.of_training(trained_on) if trained_on else None
    cohort = Cohort(samples[0].source, predict_samples(model, samples))
    leaks = check_leaks("Leak check", cohort, training or Reference.of_itself(cohort))
    figures = [
        *measures.headline_figures("Overall", cohort),
        *(
            f
            for part in by_severity(cohort)
            for f in measures.headline_figures("By severity", part)
        ),
        *measures.paper_figures("Calling COVID from 0.5 up", cohort),
        *measures.verdict_figures("Wrong verdicts", cohort),
        *measures.refusal_figures("Refusals", cohort),
        *measures.peak_figures("Maps", cohort),
        *measures.clear_lung_figures("Maps", cohort),
        *measures.backbone_figures("Each backbone alone, and fused", cohort),
        *(stability_figures("Exported in other ways", model, [cohort]) if exports else ()),
        *leaks.figures,
    ]
    figures = [_without_name(figure, cohort.name) for figure in figures]
    notes = data_notes(cohort) + leak_notes(samples, trained_on, len(leaks.duplicates))
    return Evaluation(model, cohort, figures, leaks.duplicates, notes)


def refusal_counts(cohort: Cohort) -> dict[str, int]:
    reasons = (
        each.reason if each.is_readable else "The file could not be read."
        for each in cohort.outcomes
    )
    return dict(Counter(reason for reason in reasons if reason).most_common())


def _without_name(figure: Figure, name: str) -> Figure:
    """A report is about one set, and its measures are called the same for every set."""
    measure = figure.measure.removeprefix(f"{name}: ").removeprefix(f"{name}, severity ")
    return figure.model_copy(update={"measure": measure})
