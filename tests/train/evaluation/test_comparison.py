from pathlib import Path
from types import SimpleNamespace

import pytest

from covfuse.model.bundle.schema import Thresholds
from covfuse.model.prediction import Prediction
from train.data.datasets import read_dataset
from train.evaluation.cohorts import Cohort
from train.evaluation.comparison import advice, compare, compare_models
from train.evaluation.outcomes import Scored


def cohort(right, wrong=0, unsure=0):
    """So many patients of each class that the model gets right, wrong, or leaves uncertain."""
    outcomes = []
    for is_covid in (True, False):
        for index, p_true in enumerate([0.9] * right + [0.1] * wrong + [0.5] * unsure):
            p_covid = p_true if is_covid else 1 - p_true
            verdict = Thresholds(low=0.3, high=0.7).verdict(p_covid)
            patient = f"{is_covid} {index}"
            outcomes.append(
                Scored(is_covid=is_covid, patient=patient, verdict=verdict, p_covid=p_covid)
            )
    return Cohort("", outcomes)


@pytest.mark.parametrize(
    ("start", "new", "conclusion", "said"),
    [
        ((10, 10), (19, 1), "better", "is better"),
        ((19, 1), (10, 10), "worse", "is worse"),
        ((20,), (0, 20), "worse", "AUC went from 1.00 to 0.00"),
        ((15, 5), (16, 4), "level", "could be chance"),
        ((15, 5), (15, 5), "level", "could be chance"),
        ((0, 3), (3,), "too few", "it has 3 COVID and 3 non-COVID patients"),
        ((3,), (1, 2), "too few", "On these few, the new model is worse"),
    ],
)
def test_only_a_clear_gain_recommends_the_new_model(start, new, conclusion, said):
    comparison = compare(cohort(*start), cohort(*new))
    words = advice(comparison, Path("new"))
    assert comparison.conclusion == conclusion
    assert said in words
    assert ("Use it with" in words) == (conclusion == "better")


def test_giving_no_verdict_is_half_right():
    figures = compare(cohort(10), cohort(5, unsure=5), same_ranking=True).figures
    assert {figure.measure: figure.value for figure in figures} == {
        "Balanced accuracy, starting model": 1,
        "Balanced accuracy, new model": 0.75,
        "Balanced accuracy, change": -0.25,
    }


def test_two_models_are_compared_on_the_same_labelled_slices(oracle, make_site):
    rows = [("COVID", 0.9, "a"), ("non-COVID", 0.1, "b"), ("", None, "b")]
    samples = read_dataset(make_site("site", rows))
    refusing = SimpleNamespace(predict=lambda scan: Prediction("refused", scan.pixels.shape))
    summary = compare_models(oracle, refusing, samples).summary
    assert "the new model is worse. AUC went from 1.00 to 0.50." in summary
