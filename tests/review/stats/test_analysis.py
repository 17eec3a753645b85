import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score, confusion_matrix, roc_auc_score
from statsmodels.stats.inter_rater import aggregate_raters, cohens_kappa, fleiss_kappa

from covfuse import InputError
from covfuse.review.exports.tables import results_text
from covfuse.review.stats.accuracy import statistics
from covfuse.review.stats.analysis import analyse
from covfuse.review.stats.study import ModelCall, Study
from tests.review.stats.simulated import simulated_study, study_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def accuracy(study, reader="Reader 1"):
    return analyse(study).before.readers[reader].accuracy


def calls(*verdicts):
    return {f"Case {n}": ModelCall(*call) for n, call in enumerate(verdicts, 1)}


def test_positive_is_four_or_more_unless_the_lead_says_otherwise():
    study = study_of(["54323211"], truth="11110000")
    assert [accuracy(study)[m].value for m in ("sensitivity", "specificity")] == [0.5, 1]
    lower = accuracy(replace(study, positive_from=3))
    assert [lower[m].value for m in ("sensitivity", "specificity")] == [0.75, 0.75]


def test_a_share_has_its_wilson_interval():
    found = accuracy(study_of(["5555551"], truth="1111111"))["sensitivity"]
    assert found.interval == pytest.approx(binomtest(6, 7).proportion_ci(method="wilson"))


def test_uninterpretable_reads_are_counted_apart_and_never_as_low_suspicion():
    with_zeros = analyse(study_of(["540120", "450210"], truth="111000"))
    without = analyse(study_of(["54.12.", "45.21."], truth="111000"))
    assert (with_zeros.before.uninterpretable, without.before.uninterpretable) == (4, 0)
    assert with_zeros.before.mean_accuracy == without.before.mean_accuracy
    assert with_zeros.before.fleiss_kappa == without.before.fleiss_kappa
    assert with_zeros.before.cohen_kappa == without.before.cohen_kappa


def test_the_score_of_an_uninterpretable_read_is_not_ranked():
    study = study_of(["501"], truth="110")
    reads = [replace(r, score=s) for r, s in zip(study.reads, (90, 0, 10), strict=True)]
    assert accuracy(replace(study, reads=reads))["auc"].value == 1


def test_auc_ranks_by_score_only_if_every_read_has_one():
    study = simulated_study(readers=1)
    before = [read for read in study.reads if read.phase == "before"]
    truth = [study.truth[read.case] for read in before]
    by_score = roc_auc_score(truth, [read.score for read in before])
    assert accuracy(study)["auc"].value == pytest.approx(by_score)
    gap = replace(study, reads=[replace(before[0], score=None), *before[1:]])
    assert analyse(gap).auc_from == "corads"
    by_category = roc_auc_score(truth, [read.corads for read in before])
    assert accuracy(gap)["auc"].value == pytest.approx(by_category)


def test_a_perfect_auc_on_few_cases_does_not_claim_certainty():
    found = accuracy(study_of(["555111"], truth="111000"))["auc"]
    assert found.value == 1
    assert found.interval[0] < 0.5


def test_the_jackknife_equals_leaving_each_case_out():
    rng = np.random.default_rng(0)
    truth, suspicion = (np.arange(25) < 9).astype(float), rng.integers(1, 6, 25).astype(float)
    left_out = [roc_auc_score(np.delete(truth, n), np.delete(suspicion, n)) for n in range(25)]
    influence = statistics(suspicion >= 4, suspicion, truth)["auc"].influence
    assert influence @ influence == pytest.approx(24 * np.var(left_out))


def test_kappas_match_the_libraries_and_an_unused_category_is_still_a_step():
    rows = ["1125541255", "1214551145", "2115441555"]
    results = analyse(study_of(rows)).before
    grid = np.array([list(row) for row in rows], int)
    assert results.fleiss_kappa == pytest.approx(fleiss_kappa(aggregate_raters(grid.T)[0]))
    for weights in ("linear", "quadratic"):
        expected = cohen_kappa_score(grid[0], grid[1], labels=range(1, 6), weights=weights)
        found = getattr(results.cohen_kappa[0], weights)
        assert found.value == pytest.approx(expected)
        table = confusion_matrix(grid[0], grid[1], labels=range(1, 6))
        assert found.interval[0] == pytest.approx(cohens_kappa(table, wt=weights).kappa_low)


def test_fleiss_kappa_keeps_cases_that_only_some_have_read():
    results = analyse(study_of(["1155", "115.", "5..."])).before
    # Agreement (1/3 + 1 + 1) / 3, and category 1 has a share of (2/3 + 1 + 0) / 3.
    chance = (5 / 9) ** 2 + (4 / 9) ** 2
    assert results.fleiss_kappa == pytest.approx((7 / 9 - chance) / (1 - chance))
    assert results.fleiss_kappa_cases == 3


def test_the_change_uses_only_cases_answered_both_times():
    change = analyse(study_of(["11551"], ["5155."], truth="11111")).change["sensitivity"]
    assert (change.before, change.after, change.difference.cases) == (0.5, 0.75, 4)


def test_readers_who_never_change_get_no_interval_and_no_p_value():
    rows = ["5412", "4151"]
    change = analyse(study_of(rows, rows, truth="1100")).change["auc"]
    assert (change.difference.value, change.difference.interval, change.p_value) == (0, None, None)
    assert "vary too little" in change.difference.note


def test_switches_are_counted_with_those_that_followed_the_model():
    model = calls(("COVID", 0.9), ("non-COVID", 0.1), ("uncertain", 0.5), *[("COVID", 0.9)] * 3)
    found = analyse(study_of(["255405"], ["421453"], "111110", model=model)).switches
    assert (found.pairs, found.changed, found.to_or_from_uninterpretable) == (5, 4, 1)
    assert (found.right_to_wrong, found.right_before, found.right_to_wrong_with_model) == (2, 3, 1)
    assert (found.wrong_to_right, found.wrong_before, found.wrong_to_right_with_model) == (2, 2, 1)


def test_the_models_uncertain_and_refused_are_shown_both_ways():
    model = calls(
        ("COVID", 0.9), ("uncertain", 0.4), ("refused",), ("non-COVID", 0.0), ("uncertain", 0.5)
    )
    found = analyse(study_of(truth="111001", model=model)).model
    assert [found.where_it_decides[m].value for m in found.where_it_decides] == [1, 1, 0.75]
    assert [estimate.value for estimate in found.undecided_as_wrong.values()] == [1 / 3, 0.5]
    assert found.verdicts == {"COVID": 1, "uncertain": 2, "refused": 1, "non-COVID": 1}


def test_disagreements_among_readers_come_first_and_the_widest_leads():
    study = study_of(["4315021", "5453421"], ["4315021", "5455421"], ".....1.")
    found = [(d.case, d.phase, d.against) for d in analyse(study).disagreements]
    assert found == [
        ("Case 3", "after", ("readers",)),
        ("Case 4", "before", ("readers",)),
        ("Case 2", "after", ("readers",)),
        ("Case 5", "after", ("readers",)),
        ("Case 6", "after", ("truth",)),
    ]


def test_time_is_summarised_by_its_quartiles():
    study = study_of(["11111"])
    reads = [replace(r, seconds=s) for r, s in zip(study.reads, (1, 2, 3, 4, 900), strict=True)]
    seconds = analyse(replace(study, reads=reads)).before.seconds
    assert (seconds.lower, seconds.median, seconds.upper) == (2, 3, 4)


@pytest.mark.parametrize(
    ("study", "why"),
    [
        (Study([]), "Nothing is read yet"),
        (study_of(["1245", "1345"]), "No truth was given"),
        (study_of(["1245"], truth="0011"), "a case that two readers have answered"),
        (study_of(["1245"], truth="1111"), "Specificity needs answers on a non-COVID case"),
        (study_of(["1245"], truth="0000"), "AUC needs answers on cases of both kinds"),
        (study_of(["555", "555"]), "every read has the same category"),
        (study_of(after=["1245"], truth="0011"), "both before and after"),
        (study_of(["15"], ["15"], truth="01"), "at least two cases"),
    ],
)
def test_where_there_is_no_answer_the_report_says_why(study, why):
    assert why in " ".join(results_text(analyse(study)).split())


def test_a_read_given_twice_and_a_senseless_cut_off_are_refused():
    study = study_of(["15"])
    with pytest.raises(InputError, match="two before reads"):
        analyse(replace(study, reads=study.reads * 2))
    with pytest.raises(InputError, match="not 0"):
        analyse(replace(study, positive_from=0))


ROWS = st.lists(st.text(".012345", min_size=6, max_size=6), max_size=3)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(ROWS, ROWS, st.text(".01", min_size=6, max_size=6), st.randoms())
def test_any_study_gives_valid_json_and_intervals_that_hold_their_value(before, after, truth, rng):
    study = study_of(before, after, truth)
    results = analyse(study)

    def check(record):
        if record.get("interval"):
            assert -1 <= record["interval"][0] <= record["value"] <= record["interval"][1] <= 1
        elif "interval" in record:
            assert record["note"]
        return record

    json.loads(json.dumps(results.to_json(), allow_nan=False), object_hook=check)
    assert "nan" not in results_text(results).split()
    assert analyse(replace(study, reads=rng.sample(study.reads, len(study.reads)))) == results


def test_the_statistics_import_no_torch():
    modules = "covfuse.review.stats.analysis, covfuse.review.reads_table"
    script = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
