import csv

import numpy as np
import pytest
from scipy.special import expit, logit

import covfuse
from covfuse.model.bundle.files import read_info
from covfuse.model.bundle.schema import Calibration, SeriesRule
from covfuse.scans.phantom import phantom_slice
from tests.train.evaluation.chests import write_chest, write_hospital
from train.__main__ import main
from train.data.datasets import read_labelled
from train.evaluation import recalibrate as recalibration
from train.evaluation.study_outcomes import predict_studies


def recalibrate(model, data, out, **aims):
    return recalibration.recalibrate(model, data, out, recalibration.Aims(**aims))[0]


@pytest.fixture
def shifted_site(make_site):
    """Every score is too high: the classes meet at a logit of 2, and COVID is one in four."""
    rng = np.random.default_rng(0)
    rows = [("COVID", expit(rng.normal(3, 0.5)), f"c{index}") for index in range(15)]
    rows += [("non-COVID", expit(rng.normal(1, 0.5)), f"n{index}") for index in range(45)]
    return read_labelled(make_site("site", rows))


def test_a_shifted_site_is_brought_back_in_a_new_bundle(oracle, shifted_site, tmp_path):
    oracle.info = oracle.info.model_copy(update={"calibration": Calibration(slope=2, intercept=1)})
    info = recalibrate(oracle, shifted_site, tmp_path / "new")
    assert info.calibration.p_covid((2 - 1) / 2) == pytest.approx(0.5, abs=0.15)
    after, before = (f.value for f in info.figures if f.measure == "site: accuracy at 0.5")
    assert (after > 0.9, before < 0.35) == (True, True)
    assert [path.name for path in oracle.location.folder.iterdir()] == ["model.safetensors"]


def test_recalibration_leaves_the_auc_as_it_was(oracle, make_site, tmp_path):
    rows = [("COVID", 0.3 + index / 50, f"c{index}") for index in range(10)]
    rows += [("non-COVID", 0.21 + index / 50, f"n{index}") for index in range(10)]
    info = recalibrate(oracle, read_labelled(make_site("site", rows)), tmp_path / "new")
    assert [f.value for f in info.figures if f.measure == "site: AUC"] == pytest.approx([0.85] * 2)


def test_a_lower_prevalence_lowers_the_probabilities(oracle, shifted_site, tmp_path):
    info = recalibrate(oracle, shifted_site, tmp_path / "new", prevalence=0.1)
    assert info.calibration.p_covid(2) < 0.3


def test_a_file_that_cannot_be_read_is_reported(oracle, shifted_site, tmp_path, caplog):
    shifted_site.slices[0].path.write_bytes(b"cut off")
    recalibrate(oracle, shifted_site, tmp_path / "new")
    assert "could not be read count as refused: 1. The first: 0.png" in caplog.text


def test_no_bundle_is_overwritten(oracle, shifted_site):
    with pytest.raises(covfuse.InputError, match="already exists"):
        recalibrate(oracle, shifted_site, oracle.location.folder)


@pytest.mark.parametrize(
    ("patients", "p_covid", "message"), [(3, 0.9, "COVID slices: 3"), (10, 0.1, "swapped")]
)
def test_data_that_cannot_calibrate_is_refused(
    oracle, make_site, tmp_path, patients, p_covid, message
):
    pair = (("COVID", p_covid), ("non-COVID", 1 - p_covid))
    rows = [(label, p, f"{label}{i % patients}") for i in range(10) for label, p in pair]
    with pytest.raises(covfuse.InputError, match=message):
        recalibrate(oracle, read_labelled(make_site("site", rows)), tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_the_new_bundle_loads_and_answers_with_its_own_calibration(
    model, oracle, shifted_site, tmp_path
):
    oracle.info, oracle.network = model.info, model.network
    info = recalibrate(oracle, shifted_site, tmp_path / "new")
    recalibrated, scan = covfuse.load(tmp_path / "new"), phantom_slice(diseased=True).scan
    old, p_covid = model.info.calibration, model.predict(scan).p_covid
    score = (np.log(p_covid / (1 - p_covid)) - old.intercept) / old.slope
    expected = info.calibration.p_covid(score)
    assert recalibrated.predict(scan).p_covid == pytest.approx(expected, abs=1e-3)
    assert recalibrated.info.weights_sha256 == model.info.weights_sha256
    assert recalibrated.version != model.version


def test_a_target_sensitivity_lowers_the_threshold_until_it_is_met(oracle, make_site, tmp_path):
    rows = [("COVID", 0.3 + index / 50, f"c{index}") for index in range(10)]
    rows += [("non-COVID", 0.21 + index / 50, f"n{index}") for index in range(10)]
    data = read_labelled(make_site("site", [*rows, ("COVID", None, "refused")]))
    info = recalibrate(oracle, data, tmp_path / "new", sensitivity=0.8)
    p_covid = info.calibration.p_covid(logit([p for _, p, _ in rows[:10]]))
    assert (p_covid >= info.thresholds.high).sum() == 9  # of 11, the refused one included
    with pytest.raises(covfuse.InputError, match="only 10 of the 11 COVID slices"):
        recalibrate(oracle, data, tmp_path / "other", sensitivity=0.95)


def test_recalibrating_slices_keeps_the_series_rule(oracle, shifted_site, tmp_path):
    rule = SeriesRule(low=0.2, high=0.8, calibration=Calibration(), least_share=0.01)
    thresholds = oracle.info.thresholds.model_copy(update={"series": rule})
    oracle.info = oracle.info.model_copy(update={"thresholds": thresholds})
    assert recalibrate(oracle, shifted_site, tmp_path / "new").thresholds.series == rule


def test_studies_refit_the_series_verdict_and_say_that_it_helped(
    chest_oracle, tmp_path, monkeypatch, capsys
):
    """The starting model leaves three sick slices uncertain. Here they are all that COVID shows."""
    rows = [(f"c{index}", "1", 3) for index in range(10)]
    rows += [(f"n{index}", "0", 0) for index in range(10)]
    table, out = write_hospital(tmp_path / "ward", rows), tmp_path / "new"
    write_chest(tmp_path / "ward/n0.nii.gz", start=8)
    monkeypatch.setattr("covfuse.load", lambda *_, **__: chest_oracle)
    assert main(["calibrate", str(table), "--out", str(out)]) == 0
    assert "is better. Balanced accuracy went from 0.72 to 0.97" in capsys.readouterr().out

    old, new = chest_oracle.info, read_info(out)
    assert (new.calibration, new.thresholds.high) == (old.calibration, old.thresholds.high)
    chest_oracle.info = new
    served = predict_studies(chest_oracle, read_labelled(table).studies[9:12])
    assert [each.verdict for each in served] == ["COVID", "uncertain", "non-COVID"]
    with (out / "split.csv").open(encoding="utf-8-sig") as file:
        folds = {row["file"]: row["part"] for row in csv.DictReader(file)}
    assert (len(folds), len(set(folds.values()))) == (20, 5)
