import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from covfuse import InputError
from train.evaluation.calibration import fit_calibration, fit_thresholds


def draw(spread, count=20_000, seed=0):
    rng = np.random.default_rng(seed)
    logits = rng.normal(0, spread, count)
    return logits, rng.random(count) < expit(logits)


def outcome(thresholds, p_covid, labels):
    verdicts = np.array([thresholds.verdict(p) for p in p_covid])
    decided = verdicts != "uncertain"
    return decided.mean(), ((verdicts == "COVID") == labels)[decided].mean()


@pytest.mark.parametrize("scale", [0.01, 4, 3000])
def test_undoes_a_known_distortion(scale):
    logits, labels = draw(2)
    calibration = fit_calibration(scale * (logits + 1), labels)
    assert calibration.slope == pytest.approx(1 / scale, rel=0.05)
    assert calibration.intercept == pytest.approx(-1, abs=0.07)


def test_a_few_separable_slices_do_not_give_certainty():
    calibration = fit_calibration([-9, -9, 9, 9], [0, 0, 1, 1])
    assert calibration.p_covid([-9, 9]) == pytest.approx([0.25, 0.75], abs=1e-4)


def test_weights_set_the_prevalence():
    _, labels = draw(0)
    calibration = fit_calibration(np.zeros(len(labels)), labels, np.where(labels, 3, 1))
    assert calibration.p_covid(0) == pytest.approx(0.75, abs=0.01)


def test_a_score_that_runs_backwards_is_flattened_not_turned():
    logits, labels = draw(2)
    assert 0 < fit_calibration(-logits, labels).slope < 0.01


def test_one_class_is_refused():
    with pytest.raises(InputError, match="both"):
        fit_calibration([1, 2], [1, 1])


def test_thresholds_reach_the_aim_and_go_no_further():
    logits, labels = draw(5)
    decided, right = outcome(fit_thresholds(expit(logits), labels), expit(logits), labels)
    assert decided > 0.8
    assert 0.95 <= right < 0.955


def test_a_weak_model_still_decides_four_in_five():
    logits, labels = draw(1)
    decided, right = outcome(fit_thresholds(expit(logits), labels), expit(logits), labels)
    assert 0.8 <= decided < 0.84
    assert right < 0.95


def test_a_coin_toss_stays_uncertain_after_a_perfect_validation():
    assert fit_thresholds([0.1, 0.9], [0, 1]).verdict(0.55) == "uncertain"


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), max_size=30))
def test_thresholds_straddle_one_half_and_decide_enough(rows):
    p_covid, labels = map(np.array, zip((0.5, True), (0.5, False), *rows, strict=True))
    thresholds = fit_thresholds(p_covid, labels)
    assert thresholds.low <= 0.5 <= thresholds.high
    assert outcome(thresholds, p_covid, labels)[0] >= 0.8
