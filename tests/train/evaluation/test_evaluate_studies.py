import csv
import gc
import json
import os
import socket
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.scans.files import chest, write_nifti, write_series
from tests.train.evaluation.chests import SIDE, write_chest, write_hospital, write_volume
from train.__main__ import main
from train.data.datasets import read_labelled
from train.evaluation.evaluate import evaluate_studies
from train.evaluation.study_outcomes import predict_studies

ROWS = [
    ("a", "positive", 12, "COVID"),
    ("b", "positive", 2, "COVID"),
    ("c", "positive", 0, "COVID"),
    ("d", "negative", 0, "<b>nodule"),
    ("e", "negative", 0, "<b>Nodule"),
    ("=f", "negative", 12, "influenza"),
]


def read_rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_the_report_gives_each_patients_verdict(chest_oracle, tmp_path, monkeypatch, capsys):
    table = write_hospital(tmp_path / "ward", ROWS, "diagnosis")
    monkeypatch.setattr("covfuse.load", lambda *_, **__: chest_oracle)
    assert main(["evaluate", str(table), "--out", str(tmp_path / "out"), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    found = {figure["measure"]: figure["value"] for figure in report["figures"]}
    expected = {
        "AUC": 0.5,
        "sensitivity": 1 / 3,
        "specificity": 2 / 3,
        "COVID studies called non-COVID": 1 / 3,
        "left uncertain": 1 / 6,
        "right where it gives a verdict": 3 / 5,
        "slices of non-COVID studies called COVID": 12 / 66,
        "<b>nodule: called non-COVID": 1,
        "influenza: called non-COVID": 0,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    rows = read_rows(tmp_path / "out/studies.csv")
    assert [(row["study"], row["verdict"]) for row in rows[1::4]] == [
        ("b", "uncertain"),
        ("'=f", "COVID"),
    ]
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "<b>nodule" not in page
    assert page.index("=f, slice 6: labelled non-COVID") < page.index("b, slice 6: labelled COVID")
    assert [Image.open(p).width for p in (tmp_path / "out/errors").iterdir()] == [3 * 512] * 3


def test_masks_give_dice_and_volume_error(chest_oracle, tmp_path):
    rows = [("a", "1", 12, "mask.nii.gz"), ("b", "1", 6, "pictures"), ("c", "1", 6, "short.nii.gz")]
    table = write_hospital(tmp_path, rows, "Lesion mask")
    marked = np.zeros((24, SIDE, SIDE), np.uint8)
    marked[5:11, :, 8 : SIDE // 2] = 1
    write_volume(tmp_path / "mask.nii.gz", marked)
    write_volume(tmp_path / "short.nii.gz", marked[:20])
    (tmp_path / "pictures").mkdir()
    for index, plane in enumerate(marked):
        Image.fromarray(plane).save(tmp_path / f"pictures/{index}.png")
    evaluation = evaluate_studies(chest_oracle, read_labelled(table))
    found = {figure.measure: figure.value for figure in evaluation.figures}
    assert (found["opacity Dice"], found["opacity volume error"]) == (0.8, 0.5)
    assert "short.nii.gz has 20 slices, and its scan has 24" in " ".join(evaluation.notes)
    first = evaluation.cohort.outcomes[0]
    assert first.overlaps["lesion_mask"].marked * first.voxel_ml == 6 * 16 * 24


def test_a_broken_study_counts_as_refused_and_the_rest_go_on(chest_oracle, tmp_path):
    table = write_hospital(tmp_path, ROWS, "diagnosis")
    (tmp_path / "a.nii.gz").write_bytes((tmp_path / "a.nii.gz").read_bytes()[:90])
    evaluation = evaluate_studies(chest_oracle, read_labelled(table))
    assert [each.verdict for each in evaluation.cohort.outcomes[:2]] == ["refused", "uncertain"]
    assert "Studies that could not be read count as refused: 1" in evaluation.notes[0]


def test_a_folder_of_two_patients_gets_no_verdict(chest_oracle, tmp_path):
    for number in (1, 2):
        tags = {"PatientID": str(number), "SeriesInstanceUID": f"1.{number}"}
        write_series(tmp_path / f"both/{number}", chest()[:2], **tags)
    (tmp_path / "pcr.csv").write_text("study,pcr\nboth,1")
    [outcome] = predict_studies(chest_oracle, read_labelled(tmp_path / "pcr.csv").studies)
    assert (outcome.verdict, outcome.reason[:22]) == ("refused", "both holds 2 patients.")


def test_a_killed_run_resumes_and_scores_again_only_what_changed(chest_oracle, tmp_path):
    studies = read_labelled(write_hospital(tmp_path, ROWS[:3], "diagnosis")).studies
    predict = chest_oracle.predict

    def dying(scan):
        if chest_oracle.calls == 2 * 24 + 5:
            raise KeyboardInterrupt
        return predict(scan)

    def verdicts_and_studies_scored():
        chest_oracle.predict, chest_oracle.calls = predict, 0
        outcomes = predict_studies(chest_oracle, studies, tmp_path / "scored")
        return [each.verdict for each in outcomes], chest_oracle.calls / 24

    chest_oracle.predict = dying
    with pytest.raises(KeyboardInterrupt):
        predict_studies(chest_oracle, studies, tmp_path / "scored")
    assert verdicts_and_studies_scored() == (["COVID", "uncertain", "non-COVID"], 1)
    write_chest(tmp_path / "b.nii.gz", sick=12)
    assert verdicts_and_studies_scored() == (["COVID", "COVID", "non-COVID"], 1)
    chest_oracle.version = "oracle 2"
    assert verdicts_and_studies_scored()[1] == 3


def test_a_scored_study_keeps_no_slices_in_memory(chest_oracle, tmp_path):
    studies = read_labelled(write_hospital(tmp_path, ROWS[:1], "diagnosis")).studies
    predict_studies(chest_oracle, studies)
    tracemalloc.start()
    outcomes = predict_studies(chest_oracle, studies * 10)
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held / len(outcomes) < 20_000  # one study's maps are 400,000 bytes


def test_two_processes_share_the_studies_and_write_one_report(model, tmp_path):
    names = {"COVID/a": True, "COVID/b": True, "non-COVID/c": False}
    for seed, (name, diseased) in enumerate(names.items()):
        (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        write_nifti(tmp_path / f"site/{name}.nii", chest(12, 192, seed, diseased))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = "-m accelerate.commands.launch --multi_gpu --num_processes 2"
    launch += f" --main_process_ip 127.0.0.1 --main_process_port {port} -m train evaluate"
    run = subprocess.run(
        [sys.executable, *launch.split(), tmp_path / "site", "--out", tmp_path / "out"],
        cwd=Path(__file__).parents[3],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (run.returncode, run.stdout.count("Report:")) == (0, 1), run.stderr
    alone = predict_studies(model, read_labelled(tmp_path / "site").studies)
    rows = read_rows(tmp_path / "out/studies.csv")
    assert [row["study"] for row in rows] == [f"{name}.nii" for name in names]
    assert [float(row["p_covid"]) for row in rows] == pytest.approx(
        [each.p_covid for each in alone], abs=0.01
    )
