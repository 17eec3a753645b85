"""The figures that travel with a bundle, all from patients that nothing was fitted to."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import covfuse
from covfuse.model.bundle.files import write_info
from covfuse.model.bundle.schema import Figure
from covfuse.model.prediction import Refusal
from covfuse.scans.discovery.groups import grouped
from train.credits import public_sets
from train.data.blocks import likely_patients
from train.data.datasets import DataSet, read_external
from train.data.sample import Sample
from train.data.split import Split
from train.data.study import Study, whole_scans
from train.evaluation.cohorts import Cohort, by_severity, by_source
from train.evaluation.figures import verdicts
from train.evaluation.figures.counting import right_share, share, verdict_share
from train.evaluation.figures.exports import export_figures
from train.evaluation.figures.masks import MASK_TITLES, dice_figures
from train.evaluation.figures.slices import backbone_figures, map_figures
from train.evaluation.figures.studies import false_alarm_figures
from train.evaluation.outcomes import Outcome, predict_samples
from train.evaluation.plots import cohort_plots, write_plots
from train.evaluation.study_outcomes import StudyOutcome, predict_studies

WHOLE_CHESTS = "Whole chests"
LONE_PICTURES = "Lone pictures, with uncertain and refused counted as wrong"
RANKING = "Slices, COVID against non-COVID"
ALL_FOLDS = "Cross-validation: this bundle scores fold 0, and a shorter run each other fold"
MASKS = "Masks, on slices scored alone"
MAPS = "Maps"
REFUSALS = "Refusals"
EXPORTS = "One slice, exported in other ways"
BACKBONES = "Each backbone alone, and fused"

logger = logging.getLogger(__name__)


def score_bundle(
    folder: Path, split: Split, external: Sequence[Path], other_folds: Sequence[list[Outcome]] = ()
) -> list[Figure]:
    """Score the test part and the external sets, and replace the bundle's figures and plots.

    An external path with no labels holds scans known not to be COVID. `other_folds` are the
    outcomes of cross-validation, each from a model of its own.
    """
    model = covfuse.load(folder)
    samples, studies = _unseen(split, [read_external(path) for path in external])
    chests = Cohort("Whole chests", predict_studies(model, studies), "chests")
    in_chests = {sample for study in studies for sample in study.slices}
    lone = predict_samples(model, [s for s in samples if s not in in_chests], as_pictures=True)
    everyone = Cohort("", lone + predict_samples(model, [s for s in samples if s in in_chests]))
    pictures, sets = by_source(lone), by_source(everyone.outcomes)
    graded = [part for each in pictures for part in by_severity(each) or [each]]
    ranked = [cohort for cohort in graded if cohort.has_both_classes]
    test = set(split.test)
    tested = [each for each in everyone.outcomes if each.sample in test]
    figures = [
        *_chest_figures(chests),
        *_each(_picture_figures, LONE_PICTURES, pictures),
        *_each(_ranking_figures, RANKING, ranked),
        *_each(verdicts.auc_figures, RANKING, _only_in_chests(sets, pictures)),
        *(_fold_figures([tested, *other_folds]) if other_folds else ()),
        *(f for kind in MASK_TITLES for each in sets for f in dice_figures(MASKS, each, kind)),
        *map_figures(MAPS, everyone),
        *_refusal_figures(everyone, chests),
        *export_figures(EXPORTS, model, sets),
        *_each(backbone_figures, BACKBONES, ranked[:1]),
    ]
    write_plots(folder / "plots", cohort_plots([chests, *ranked]))
    write_info(folder, model.info.model_copy(update={"figures": tuple(figures)}))
    return figures


def _unseen(split: Split, external: Sequence[DataSet]) -> tuple[list[Sample], list[Study]]:
    """The slices and whole chests to score, each once, with the external slices first."""
    fitted = [
        sample for part, samples in vars(split).items() if part != "test" for sample in samples
    ]
    taken = {sample.path.resolve() for sample in (*fitted, *split.test)}
    samples = []
    for data in external:
        seen = {sample.patient for sample in data.slices if sample.path.resolve() in taken}
        samples += [sample for sample in data.slices if sample.patient not in seen]
        taken |= {sample.path.resolve() for sample in data.slices}
    samples += split.test

    studies = whole_scans(samples)
    counted = [*fitted, *(sample for study in studies for sample in study.slices)]
    places = {place for sample in counted for place in _with_parents(sample.path)}
    patients = {sample.patient for sample in fitted if sample.block is None}
    for data in external:
        before = len(studies)
        for study in data.studies:
            if study.patient not in patients and places.isdisjoint(study.paths):
                studies.append(study)
                places |= {place for path in study.paths for place in _with_parents(path)}
        if left_out := len(data.studies) - (len(studies) - before):
            logger.warning("%s: studies trained on or already counted: %d.", data.name, left_out)
        for note in data.notes:
            logger.warning("%s: %s", data.name, note)
    return [sample for sample in samples if sample.can_be_tested_on], studies


def _with_parents(path: Path) -> tuple[Path, ...]:
    return path.resolve(), *path.resolve().parents


def _each(
    measure: Callable[[str, Cohort], list[Figure]], group: str, cohorts: Sequence[Cohort]
) -> list[Figure]:
    return [figure for cohort in cohorts for figure in measure(group, cohort)]


def _chest_figures(chests: Cohort[StudyOutcome]) -> Iterator[Figure]:
    clear, covid = chests.of_class(False), chests.of_class(True)
    sets = grouped(map(_set_of, clear), lambda name: name)
    origins = "from " + ", ".join(f"{names[0]} ({len(names)})" for names in sets)
    missed = _named([each for each in clear if not each.is_right])
    yield from right_share(
        WHOLE_CHESTS, "Without COVID: called non-COVID", clear, "chests", origins
    )
    for measure, among, verdict, remark in (
        ("Without COVID: called COVID", clear, "COVID", missed),
        ("With COVID: called COVID", covid, "COVID", _named(covid)),
        ("With COVID: called non-COVID", covid, "non-COVID", ""),
    ):
        yield from verdict_share(WHOLE_CHESTS, measure, among, verdict, "chests", remark)
    yield from false_alarm_figures(WHOLE_CHESTS, "Without COVID: slices called COVID", chests)
    yield from verdicts.auc_figures(WHOLE_CHESTS, replace(chests, name="With against without"))


def _set_of(outcome: StudyOutcome) -> str:
    """A table may gather the studies of several public sets, each in its own folder."""
    folder = outcome.study.name.split("/")[0]
    return folder if folder in public_sets() else outcome.study.source


def _named(outcomes: Sequence[StudyOutcome]) -> str:
    """Each verdict with its chests. A bundle gets shared, so only public sets' chests are named."""
    parts = []
    for alike in grouped(outcomes, lambda each: each.verdict):
        names = [each.study.name for each in alike if _set_of(each) in public_sets()]
        if unnamed := len(alike) - len(names):
            names.append(f"{unnamed} more" if names else str(unnamed))
        parts.append(f"{alike[0].verdict}: {', '.join(names)}")
    return "; ".join(parts)


def _picture_figures(group: str, cohort: Cohort[Outcome]) -> list[Figure]:
    """A graded set's mildest cases stand apart, as their slice may show nothing."""
    clear, covid = cohort.of_class(False), cohort.of_class(True)
    clear_name, sick = "non-COVID", {"COVID": covid}
    if by_severity(cohort):
        clear_name = "severity 0"
        sick = {
            "severity 2 to 4": [each for each in covid if each.severity != 1],
            "severity 1": [each for each in covid if each.severity == 1],
        }
    called = cohort.titled(f"{clear_name} called")
    figures = right_share(group, f"{called} non-COVID", clear, "pictures")
    figures += verdict_share(group, f"{called} COVID", clear, "COVID", "pictures")
    for name, among in sick.items():
        figures += right_share(group, cohort.titled(f"{name} called COVID"), among, "pictures")
    return figures


def _ranking_figures(group: str, cohort: Cohort) -> list[Figure]:
    return [
        *verdicts.auc_figures(group, cohort),
        *verdicts.accuracy_figures(group, cohort),
        *verdicts.decided_figures(group, cohort),
    ]


def _only_in_chests(sets: Sequence[Cohort], pictures: Sequence[Cohort]) -> list[Cohort]:
    return [cohort for cohort in sets if cohort.name not in {each.name for each in pictures}]


def _refusal_figures(everyone: Cohort[Outcome], chests: Cohort[StudyOutcome]) -> list[Figure]:
    """A slice above or below the lungs is rightly not scored, so it is left out."""
    outside = {path for chest in chests.outcomes for path in chest.outside_lungs}
    with_lung = [each for each in everyone.labelled if each.sample.path not in outside]
    noun = "slices with lung, scored alone"
    return [
        *share(
            REFUSALS,
            "Chest slices refused as another kind of image",
            with_lung,
            lambda each: each.refusal is Refusal.NOT_AXIAL_CHEST_CT,
            noun,
        ),
        *share(
            REFUSALS,
            "Chest slices not scored, for any reason",
            with_lung,
            lambda each: each.verdict == "refused",
            noun,
        ),
    ]


def _fold_figures(folds: list[list[Outcome]]) -> list[Figure]:
    outcomes = [each for fold in folds for each in fold if each.sample.can_be_tested_on]
    patients = likely_patients([each.sample for each in outcomes])  # each fold counted its own
    outcomes = [replace(each, patient=name) for each, name in zip(outcomes, patients, strict=True)]
    sources = [each for each in by_source(outcomes) if each.has_both_classes]
    pooled = [replace(each, name=f"{each.name}, five folds") for each in sources]
    return _each(_ranking_figures, ALL_FOLDS, pooled)
