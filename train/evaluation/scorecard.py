"""The figures that travel with a bundle: unseen sites first, then unseen patients."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import covfuse
from covfuse.model.bundle.files import write_info
from covfuse.model.bundle.schema import Figure
from train.data.blocks import likely_patients
from train.data.datasets import is_labelled, read_dataset
from train.data.split import Split
from train.evaluation import measures
from train.evaluation.cohorts import Cohort, by_severity, by_source
from train.evaluation.leaks import Reference, check_leaks
from train.evaluation.outcomes import Outcome, predict_samples
from train.evaluation.plots import cohort_plots, write_plots
from train.evaluation.stability import stability_figures

if TYPE_CHECKING:
    from covfuse.model.model import Model

UNSEEN_SITES = "Unseen sites (external validation)"
UNSEEN_PATIENTS = "Unseen patients of the training sites"
ALL_FOLDS = "Cross-validation: this bundle scores fold 0, and a shorter run each other fold"
FALSE_POSITIVES = "False positives"
MAPS = "Maps"
REFUSALS = "Refusals"
STABILITY = "One slice, exported in other ways"
BACKBONES = "Each backbone alone, and fused"
LEAKS = "Leak check"


def score_bundle(
    folder: Path, split: Split, external: Sequence[Path], other_folds: Sequence[list[Outcome]] = ()
) -> list[Figure]:
    """Score the test part and the external sets, and replace the bundle's figures and plots.

    An external path with no labels is a scan, or a folder of scans, known not to be COVID.
    `other_folds` are the outcomes of cross-validation, each from a model of its own.
    """
    model = covfuse.load(folder)
    outside = [read_dataset(path) for path in external if is_labelled(path)]
    sites = [c for samples in outside for c in by_source(predict_samples(model, samples))]
    tested = predict_samples(model, split.test)
    patients = by_source(tested)
    everyone = sites + patients
    graded = [part for site in sites for part in by_severity(site) or [site]]
    training = Reference.of_training(split.train + split.validation)
    figures = [
        *_each(measures.headline_figures, UNSEEN_SITES, graded),
        *(_fold_figures([tested, *other_folds]) if other_folds else ()),
        *_each(measures.headline_figures, UNSEEN_PATIENTS, patients),
        *_pooled(measures.calibration_figures, UNSEEN_PATIENTS, patients),
        *_pooled(measures.peak_figures, MAPS, [c for c in everyone if _has_lesions(c)]),
        *_each(measures.peak_figures, MAPS, everyone),
        *_each(measures.clear_lung_figures, MAPS, everyone),
        *_pooled(measures.unexplained_figures, MAPS, everyone),
        *_each(measures.unexplained_figures, MAPS, everyone),
        *_each(measures.false_positive_figures, FALSE_POSITIVES, everyone),
        *(f for path in external if not is_labelled(path) for f in _scan_figures(model, path)),
        *_pooled(measures.refusal_figures, REFUSALS, everyone),
        *_each(measures.refusal_figures, REFUSALS, everyone),
        *stability_figures(STABILITY, model, everyone),
        *_each(measures.backbone_figures, BACKBONES, graded + patients),
        *(f for cohort in patients for f in check_leaks(LEAKS, cohort, training).figures),
        *(f for cohort in sites for f in check_leaks(LEAKS, cohort, training).figures[:1]),
    ]
    write_plots(folder / "plots", cohort_plots(graded + patients))
    write_info(folder, model.info.model_copy(update={"figures": tuple(figures)}))
    return figures


Measure = Callable[[str, Cohort], list[Figure]]


def _each(measure: Measure, group: str, cohorts: Sequence[Cohort]) -> list[Figure]:
    return [figure for cohort in cohorts for figure in measure(group, cohort)]


def _pooled(measure: Measure, group: str, cohorts: Sequence[Cohort]) -> list[Figure]:
    if len(cohorts) < 2:
        return []
    name = f"All {len(cohorts)} sets"
    return measure(group, Cohort(name, [each for cohort in cohorts for each in cohort.outcomes]))


def _fold_figures(folds: list[list[Outcome]]) -> list[Figure]:
    outcomes = [each for fold in folds for each in fold]
    patients = likely_patients([each.sample for each in outcomes])  # each fold counted its own
    outcomes = [replace(each, patient=name) for each, name in zip(outcomes, patients, strict=True)]
    sources = [Cohort(f"{each.name}, five folds", each.outcomes) for each in by_source(outcomes)]
    largest = max(by_source(outcomes), key=lambda cohort: len(cohort.labelled)).name
    each_fold = [
        Cohort(
            f"{largest}, fold {number}", [each for each in fold if each.sample.source == largest]
        )
        for number, fold in enumerate(folds)
    ]
    return [
        *_each(measures.headline_figures, ALL_FOLDS, sources),
        *_each(measures.brief_figures, ALL_FOLDS, each_fold),
        *_pooled(measures.calibration_figures, ALL_FOLDS, sources),
        *_pooled(measures.peak_figures, ALL_FOLDS, [c for c in sources if _has_lesions(c)]),
    ]


def _has_lesions(cohort: Cohort) -> bool:
    return any(each.has_lesion for each in cohort.scored)


def _scan_figures(model: "Model", path: Path) -> list[Figure]:
    results = model.predict_series(path)
    scored = [each for series in results for each in series.slices if each.p_covid is not None]
    if not scored:
        raise covfuse.InputError(f"{path.name} holds no slice that the model scores.")
    wrong = sum(each.verdict == "COVID" for each in scored)
    verdicts = ", ".join(series.verdict for series in results)
    figure = Figure(
        group=FALSE_POSITIVES,
        measure=f"{path.name}: non-COVID slices called COVID",
        value=wrong / len(scored),
        unit="share",
        basis=f"{wrong} of {len(scored)} scored slices, in {len(results)} series known not to be "
        f"COVID; series verdict: {verdicts}",
    )
    return [figure]
