import argparse
import csv
import json
import shutil

import pytest
from PIL import Image

import covfuse
from covfuse.scans.phantom import phantom_slice
from train.data.datasets import read_labelled
from train.evaluation.commands import add_commands
from train.evaluation.evaluate import evaluate_slices
from train.evaluation.report.files import write_report

ROWS = [
    ("COVID", 0.9, "a"),
    ("COVID", 0.8, "a"),
    ("COVID", 0.6, "b"),
    ("COVID", 0.2, "c"),
    ("COVID", None, "d"),
    ("non-COVID", 0.1, "e"),
    ("non-COVID", 0.4, "f"),
    ("non-COVID", 0.75, "g"),
    ("", None, "g"),
]


def values(evaluation):
    return {figure.measure: figure.value for figure in evaluation.figures}


def run(*arguments):
    parser = argparse.ArgumentParser()
    add_commands(parser.add_subparsers())
    args = parser.parse_args(list(map(str, arguments)))
    return args.run(args)


def test_refused_and_uncertain_slices_are_counted_openly(oracle, make_site):
    found = values(evaluate_slices(oracle, read_labelled(make_site("site", ROWS))))
    expected = {
        "AUC": 9 / 12,
        "AUC, ResNet-50 alone": 3 / 12,
        "accuracy at 0.5": 5 / 7,
        "accuracy, refusals as wrong": 5 / 8,
        "gives a verdict": 5 / 8,
        "right where it gives a verdict": 3 / 5,
        "sensitivity": 3 / 4,
        "specificity": 2 / 3,
        "precision": 3 / 4,
        "MCC": 5 / 12,
        "COVID slices called non-COVID": 1 / 4,
        "non-COVID slices called COVID": 1 / 3,
        "labelled slices refused": 1 / 8,
        "COVID slices refused": 1 / 5,
        "no-lung slices refused": 1,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert oracle.calls == len(ROWS)


def test_maps_are_scored_against_lesions_and_a_blank_map_misses(oracle, make_site):
    rows = [("COVID", 0.9, "a", "lesion.png"), ("COVID", 0.2, "b", "lesion.png")]
    evaluation = evaluate_slices(oracle, read_labelled(make_site("site", rows, "lesion_mask")))
    assert values(evaluation)["VGG-16 map peaks inside a lesion"] == 0.5
    assert values(evaluation)["ResNet-50 map peaks inside a lesion"] == 0
    assert "AUC" not in values(evaluation)
    assert "need scored slices of both classes" in " ".join(evaluation.notes)


def test_a_slice_from_training_is_found_under_another_name_and_size(oracle, make_site):
    site, training = make_site("site", ROWS), make_site("training", ROWS)
    Image.open(site / "1.png").resize((128, 128)).save(training / "6.png")
    evaluation = evaluate_slices(oracle, read_labelled(site), [read_labelled(training)])
    assert evaluation.duplicates == [(site / "1.png", training / "6.png")]
    assert values(evaluation)["slices with a duplicate in training"] == 1 / 8


def test_scoring_the_training_data_itself_is_called_out(oracle, make_site):
    data = read_labelled(make_site("site", ROWS))
    evaluation = evaluate_slices(oracle, data, [data])
    assert values(evaluation)["accuracy of copying the nearest thumbnail's label in training"] == 1


def test_patients_shared_with_a_training_folder_of_another_name_are_called_out(oracle, make_site):
    test, training = make_site("test", ROWS), make_site("train", ROWS[:3])
    notes = evaluate_slices(oracle, read_labelled(test), [read_labelled(training)]).notes
    assert "Patient IDs that are also in the training data: 2." in " ".join(notes)


def test_a_bad_training_file_stops_the_run_before_the_scoring(oracle, make_site):
    site, training = make_site("site", ROWS), make_site("training", ROWS)
    (training / "0.png").write_bytes(b"cut off")
    with pytest.raises(covfuse.InputError, match=r"0\.png"):
        evaluate_slices(oracle, read_labelled(site), [read_labelled(training)])
    assert oracle.calls == 0


def test_a_16_bit_mask_of_another_size_marks_the_same_place(oracle, make_site):
    site = make_site("site", [("COVID", 0.9, "a", "lesion.png")], "lesion_mask")
    Image.open(site / "lesion.png").resize((128, 128), 0).convert("I;16").save(site / "lesion.png")
    found = values(evaluate_slices(oracle, read_labelled(site)))
    assert [found[f"{n} map peaks inside a lesion"] for n in ("VGG-16", "ResNet-50")] == [1, 0]


def test_without_training_data_only_copies_across_patients_count(oracle, make_site):
    site = make_site("site", ROWS)
    shutil.copy(site / "0.png", site / "1.png")
    shutil.copy(site / "2.png", site / "5.png")
    duplicates = evaluate_slices(oracle, read_labelled(site)).duplicates
    assert [(a.stem, b.stem) for a, b in duplicates] == [("2", "5"), ("5", "2")]


def test_the_report_keeps_names_as_text(oracle, make_site, tmp_path):
    site = make_site("<b>$x^$", [("COVID", 0.9, "=1+1"), *ROWS])
    page = write_report(evaluate_slices(oracle, read_labelled(site)), tmp_path / "report")
    assert "<b>$" not in page.read_text("utf-8")
    assert page.read_text("utf-8").count("data:image/png") == 3
    assert ",=1+1" not in page.with_name("slices.csv").read_text("utf-8")
    verdicts = json.loads(page.with_suffix(".json").read_text())["verdicts"]
    assert verdicts["COVID"] == {"COVID": 3, "non-COVID": 1, "uncertain": 1, "refused": 1}


def test_a_table_with_no_labels_is_refused(oracle, make_site):
    with pytest.raises(covfuse.InputError, match="No slice has a label"):
        evaluate_slices(oracle, read_labelled(make_site("site", [("", 0.5, "a")])))


def test_the_command_scores_class_folders_and_goes_on_past_a_broken_file(model, tmp_path, capsys):
    for name in ("COVID", "non-COVID"):
        (tmp_path / "site" / name).mkdir(parents=True)
        phantom_slice(diseased=name == "COVID").picture().save(tmp_path / "site" / name / "1.png")
    (tmp_path / "site/COVID/2.png").write_bytes(b"cut off")
    status = run("evaluate", tmp_path / "site", "--out", tmp_path / "out", "--json", "--exports")
    report = json.loads(capsys.readouterr().out)
    assert (status, report["model"]) == (1, model.version)
    assert report["refusals"]["The file could not be read."] == 1
    with (tmp_path / "out/slices.csv").open(encoding="utf-8-sig") as file:
        first = next(csv.DictReader(file))
    assert float(first["p_covid"]) == pytest.approx(model.predict(first["file"]).p_covid, abs=1e-4)
