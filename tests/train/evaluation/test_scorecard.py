from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from covfuse.model.bundle.schema import BundleInfo
from covfuse.model.prediction import Prediction, Refusal
from tests.scans.files import write_dicom
from tests.train.evaluation.chests import write_chest, write_stack
from train.data.datasets import read_dataset
from train.data.split import Split
from train.evaluation import scorecard
from train.evaluation.cohorts import Cohort
from train.evaluation.figures import exports
from train.evaluation.outcomes import predict_samples


@pytest.fixture
def score(monkeypatch):
    monkeypatch.setattr(exports, "SLICES", 1)
    monkeypatch.setattr(scorecard, "cohort_plots", lambda cohorts: {})

    def figures(model, train, test, external=(), other_folds=()):
        monkeypatch.setattr("covfuse.load", lambda _: model)
        folder = model.location.folder
        scorecard.score_bundle(folder, Split(train, [], test, []), external, other_folds)
        saved = BundleInfo.model_validate_json((folder / "bundle.json").read_bytes()).figures
        return {figure.measure: figure for figure in saved}

    return figures


def stacks(folder, sick_by_patient):
    rows = [
        row for name, sick in sick_by_patient.items() for row in write_stack(folder, name, sick)
    ]
    (folder / "manifest.csv").write_text("\n".join(["file,label,patient", *rows]))
    return read_dataset(folder)


def test_each_unseen_chest_counts_once_and_no_trained_one(chest_oracle, score, tmp_path):
    samples = stacks(tmp_path / "radiopaedia", {"trained": 12, "v1": 12, "v2": 2, "v3": 0})
    write_chest(tmp_path / "ward/MRN-77.nii.gz", sick=12)
    write_chest(tmp_path / "ward/MRN-78.nii.gz", sick=12)
    rows = ["radiopaedia/trained,1", "radiopaedia/v1,1", "ward/MRN-77,1", "ward/MRN-78,0"]
    (table := tmp_path / "studies.csv").write_text("\n".join(["study,label", *rows]))
    found = score(chest_oracle, samples[:24], samples[24:], [table, table])

    assert next(iter(found.values())).group == scorecard.WHOLE_CHESTS
    assert found["With COVID: called COVID"].basis == (
        "2 of 3 chests; COVID: radiopaedia/v1, 1 more; uncertain: radiopaedia/v2"
    )
    assert found["With COVID: called COVID"].interval == pytest.approx((0.094, 0.992), abs=0.001)
    assert found["With COVID: called non-COVID"].value == 0
    assert found["Without COVID: called non-COVID"].value == 0.5
    assert found["Without COVID: called COVID"].value == 0.5
    assert found["Without COVID: slices called COVID"].value == 12 / 44
    assert not any("MRN" in figure.basis.upper() for figure in found.values())


def test_a_scan_without_a_label_is_a_chest_without_covid(chest_oracle, score, tmp_path):
    write_chest(tmp_path / "flat/a.nii.gz")
    write_chest(tmp_path / "flat/b.nii.gz", sick=12)
    Image.new("L", (64, 64), 150).save(tmp_path / "picture.png")
    external = [
        write_chest(tmp_path / "cancer.nii.gz"),
        tmp_path / "flat",
        tmp_path / "picture.png",
    ]
    found = score(chest_oracle, [], [], external)
    assert found["Without COVID: called non-COVID"].basis.startswith("2 of 3 chests")
    assert found["picture.png: non-COVID called COVID"].value == 1


def test_slices_outside_the_lungs_are_not_refusals(chest_oracle, score, tmp_path):
    samples = stacks(tmp_path / "site", {"a": 0})
    predict, calls = chest_oracle.predict, iter(range(1000))
    other_kind = Prediction("refused", (64, 64), refusal=Refusal.NOT_AXIAL_CHEST_CT)
    # After the series' 24 slices, the first two are refused alone. Only the second has lung.
    chest_oracle.predict = lambda scan: other_kind if next(calls) in (24, 25) else predict(scan)
    found = score(chest_oracle, [], samples)
    assert found["Chest slices refused as another kind of image"].value == 1 / 22


def test_lone_pictures_count_uncertain_and_refused_as_wrong(oracle, make_site, score):
    home = read_dataset(make_site("home", [("COVID", 0.9, "a"), ("non-COVID", 0.8, "b")] * 2))
    graded = [("non-COVID", 0.1, "a", 0), ("non-COVID", 0.6, "b", 0), ("COVID", 0.4, "c", 1)]
    graded += [("COVID", 0.9, "d", 2), ("COVID", 0.8, "e", "4.0"), ("COVID", None, "f", 3)]
    found = score(oracle, home[:2], home[2:], [make_site("away", graded, "severity")])
    expected = {
        "away: severity 0 called non-COVID": 0.5,
        "away: severity 2 to 4 called COVID": 2 / 3,
        "away, severity 2 to 4 against 0: AUC": 1,
        "away, severity 2 to 4 against 0: gives a verdict": 3 / 5,
        "away, severity 1 against 0: AUC": 0.5,
        "clear lungs with no visible heat": 0.5,
        "home: accuracy at 0.5": 0.5,
        "home: non-COVID called COVID": 1,
    }
    assert {name: found[name].value for name in expected} == expected
    assert oracle.calls == 6 + 2 + 7


def test_an_external_set_that_was_trained_on_is_not_scored(oracle, make_site, score):
    site = make_site("home", [("COVID", 0.9, "a"), ("COVID", 0.9, "a"), ("COVID", 0.1, "b")])
    found = score(oracle, read_dataset(site)[:1], [], [site])
    assert found["home: COVID called COVID"].basis.startswith("0 of 1 pictures")


def test_a_lone_dicom_slice_is_scored_as_an_exported_picture(oracle, tmp_path):
    write_dicom(tmp_path / "non-COVID/1.dcm", np.full((64, 64), -600))
    [outcome] = predict_samples(oracle, read_dataset(tmp_path), as_pictures=True)
    assert outcome.p_covid == 128 / 200


def test_dice_is_pooled_with_clear_and_refused_slices(chest_oracle, score, tmp_path):
    left = np.zeros((64, 64), np.uint8)
    left[:, 8:32] = 1
    for name, pixels in {"left": left, "none": 0 * left, "all": left + left[:, ::-1]}.items():
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
    rows = ["file,label,patient,lesion_mask,lung_mask"]
    for grey, lesion, lung in (
        (150, "left", "all.png"),
        (151, "none", ""),
        (0, "left", "left.png"),
    ):
        Image.new("L", (64, 64), grey).save(tmp_path / f"{grey}.png")
        rows.append(f"{grey}.png,COVID,{grey},{lesion}.png,{lung}")
    (tmp_path / "manifest.csv").write_text("\n".join(rows))
    found = score(chest_oracle, [], read_dataset(tmp_path))
    assert found[f"{tmp_path.name}: opacity Dice"].value == 0.5
    assert found[f"{tmp_path.name}: lung Dice"].value == 0.8


def test_cross_validation_pools_every_folds_slices(oracle, make_site, score):
    rows = [("COVID", 0.9), ("non-COVID", 0.1), ("COVID", 0.4), ("non-COVID", 0.2)] * 2
    home = read_dataset(
        make_site("home", [(*row, name) for row, name in zip(rows, "abcdefgh", strict=True)])
    )
    others = [predict_samples(oracle, home[2:4]), predict_samples(oracle, home[4:])]
    found = score(oracle, home[2:], home[:2], other_folds=others)
    assert found["home: accuracy at 0.5"].value == 1
    assert found["home, five folds: accuracy at 0.5"].value == 0.75


def test_the_spread_across_exports_is_the_highest_less_the_lowest(oracle, make_site):
    samples = read_dataset(make_site("site", [("COVID", 0.5, "a")] * 3))
    cohort = Cohort("site", predict_samples(oracle, samples))
    original = oracle.predict(samples[0].path)
    answers = iter([*[0.5] * 6, 0.6, *[0.5] * 5, 0.4, 0.6, *[0.5] * 6, None])
    oracle.predict = lambda _: replace(original, p_covid=next(answers))
    steady, median, largest = exports.export_figures("", oracle, [cohort])
    assert (steady.value, median.value, largest.value) == pytest.approx((1 / 3, 0.1, 0.2))
    assert "1 exports refused" in largest.basis
