from types import SimpleNamespace

import pytest

from covfuse.model.bundle.schema import BundleInfo
from train.data.datasets import read_dataset
from train.data.split import Split
from train.evaluation import scorecard, stability
from train.evaluation.cohorts import Cohort
from train.evaluation.outcomes import predict_samples


def test_a_bundle_gets_its_figures_with_unseen_sites_first(oracle, make_site, monkeypatch):
    home = read_dataset(make_site("home", [("COVID", 0.9, "a"), ("non-COVID", 0.8, "b")] * 2))
    graded = [("non-COVID", 0.1, "a", 0), ("non-COVID", 0.6, "b", 0)]
    graded += [("COVID", 0.4, "c", 1), ("COVID", 0.9, "d", 2), ("COVID", 0.8, "e", "4.0")]
    away = make_site("away", graded, "severity")
    slices = [oracle.predict(sample.path) for sample in read_dataset(away)]
    oracle.predict_series = lambda _: [SimpleNamespace(slices=slices, verdict="uncertain")]
    oracle.calls = 0
    monkeypatch.setattr("covfuse.load", lambda _: oracle)
    monkeypatch.setattr(stability, "SLICES", 2)

    folder = oracle.location.folder
    scorecard.score_bundle(folder, Split(home[:2], [], home[2:], []), [away, away / "cancer.nii"])

    figures = BundleInfo.model_validate_json((folder / "bundle.json").read_bytes()).figures
    found = {figure.measure: figure.value for figure in figures}
    expected = {
        "away, severity 2 to 4 against 0: AUC": 1,
        "away, severity 1 against 0: AUC": 0.5,
        "away: clear lungs with no visible heat": 0.5,
        "home: accuracy at 0.5": 0.5,
        "home: non-COVID slices called COVID": 1,
        "cancer.nii: non-COVID slices called COVID": 0.4,
    }
    assert {name: found[name] for name in expected} == expected
    groups = list(dict.fromkeys(figure.group for figure in figures))
    assert groups[:2] == [scorecard.UNSEEN_SITES, scorecard.UNSEEN_PATIENTS]
    assert {p.stem for p in (folder / "plots").iterdir()} == {"roc", "reliability", "confusion"}
    assert oracle.calls == 5 + 2 + 2 * 7


def test_cross_validation_pools_every_folds_slices(oracle, make_site, monkeypatch):
    rows = [("COVID", 0.9), ("non-COVID", 0.1), ("COVID", 0.4), ("non-COVID", 0.2)] * 2
    home = read_dataset(
        make_site("home", [(*row, name) for row, name in zip(rows, "abcdefgh", strict=True)])
    )
    monkeypatch.setattr("covfuse.load", lambda _: oracle)
    monkeypatch.setattr(stability, "SLICES", 1)
    others = [predict_samples(oracle, home[2:4]), predict_samples(oracle, home[4:])]
    figures = scorecard.score_bundle(
        oracle.location.folder, Split(home[2:], [], home[:2], []), [], others
    )
    found = {figure.measure: figure.value for figure in figures}
    accuracies = {"": 1, ", fold 0": 1, ", fold 1": 0.5, ", fold 2": 0.75, ", five folds": 0.75}
    assert {name: found[f"home{name}: accuracy at 0.5"] for name in accuracies} == accuracies


def test_the_spread_across_exports_is_the_highest_less_the_lowest(oracle, make_site):
    samples = read_dataset(make_site("site", [("COVID", 0.5, "a")] * 3))
    cohort = Cohort("site", predict_samples(oracle, samples))
    original = oracle.predict(samples[0].path)
    answers = iter([*[0.5] * 6, 0.6, *[0.5] * 5, 0.4, 0.6, *[0.5] * 6, None])
    oracle.predict = lambda _: SimpleNamespace(**{**vars(original), "p_covid": next(answers)})
    steady, median, _, largest = stability.stability_figures("", oracle, [cohort])
    assert (steady.value, median.value, largest.value) == pytest.approx((1 / 3, 0.1, 0.2))
    assert "1 exports refused" in largest.basis
