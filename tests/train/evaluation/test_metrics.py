import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference

from train.evaluation.figures.intervals import centred_interval, patient_interval, share_interval
from train.evaluation.metrics import Confusion, auc, calibration_error


def test_the_papers_confusion_matrix_gives_the_papers_seven_metrics():
    labels = np.repeat([True, True, False, False], [255, 58, 291, 16])
    called = np.repeat([True, False, False, True], [255, 58, 291, 16])
    metrics = Confusion.of(labels, called).metrics()
    assert {name: round(100 * value, 2) for name, value in metrics.items()} == {
        "Accuracy": 88.06,
        "Sensitivity": 81.47,
        "Specificity": 94.79,
        "Precision": 94.10,
        "F1": 87.33,
        "MCC": 76.87,
        "Kappa": 76.16,
    }


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5), st.integers(0, 3)), max_size=30))
def test_weighted_metrics_agree_with_scikit_learn(rows):
    labels, scores, weights = map(np.array, zip((True, 4, 1), (False, 1, 1), *rows, strict=True))
    ours = Confusion.of(labels, scores > 2, weights).metrics()
    for name, theirs in (("MCC", "matthews_corrcoef"), ("Kappa", "cohen_kappa_score")):
        expected = getattr(reference, theirs)(labels, scores > 2, sample_weight=weights)
        assert ours[name] == pytest.approx(expected)
    expected = reference.roc_auc_score(labels, scores, sample_weight=weights)
    assert auc(labels, scores, weights) == pytest.approx(expected)


def test_one_class_leaves_metrics_undefined_not_zero():
    assert math.isnan(Confusion.of([True], [True]).metrics()["Specificity"])
    assert math.isnan(auc(np.array([True, True]), np.array([0.2, 0.9])))


def test_calibration_error_weighs_each_bin_by_its_slices():
    labels, p_covid = np.array([1, 1, 0, 0], bool), np.array([1.0, 0.9, 0.95, 0.1])
    expected = 0.75 * (0.95 - 2 / 3) + 0.25 * 0.1
    assert calibration_error(labels, p_covid) == pytest.approx(expected)


def test_more_slices_of_the_same_patients_do_not_narrow_an_interval():
    hits, patients = np.arange(100) < 80, np.arange(100).astype(str)
    interval = share_interval(hits, patients)
    assert interval == pytest.approx((0.708, 0.873), abs=0.005)  # Clopper-Pearson for 80 of 100
    assert share_interval(hits.repeat(20), patients.repeat(20)) == pytest.approx(
        interval, abs=0.005
    )


def test_a_perfect_score_on_few_patients_is_not_certain():
    patients = list("abcdefghij") * 3
    assert share_interval(np.ones(30, bool), patients) == pytest.approx((0.6915, 1), abs=1e-4)
    assert share_interval(np.zeros(30, bool), patients) == pytest.approx((0, 0.3085), abs=1e-4)


def test_one_miss_lowers_the_interval_of_a_perfect_score():
    patients = np.arange(23).astype(str)
    assert share_interval(np.arange(23) < 23, patients) == pytest.approx((0.852, 1), abs=0.001)
    assert share_interval(np.arange(23) < 22, patients) == pytest.approx((0.781, 0.999), abs=0.01)


def test_the_interval_of_a_calibration_error_holds_its_estimate():
    p_covid = np.repeat([0.15, 0.25, 0.35, 0.55, 0.65, 0.85], 20)
    labels = np.tile(np.arange(20) + 0.5, 6) < 20 * p_covid
    patients = np.arange(120).astype(str)
    low, high = centred_interval(lambda w: calibration_error(labels, p_covid, w), patients)
    assert low == 0 < high < 0.1


def test_too_few_patients_give_no_interval():
    assert share_interval(np.arange(100) < 80, list("ab") * 50) is None
    labels, scores = np.arange(40) < 5, np.random.default_rng(0).random(40)
    one_covid_patient = [str(index // 5) for index in range(40)]
    assert patient_interval(lambda w: auc(labels, scores, w), one_covid_patient) is None
