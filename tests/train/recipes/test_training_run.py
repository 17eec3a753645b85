import csv
import io
import zipfile
from functools import partial

import pytest
import torch
from PIL import Image

import covfuse
from covfuse.model.bundle.files import read_info
from covfuse.model.network.network import Network
from covfuse.review.exports.labels import training_set
from covfuse.review.storage.store import Store
from tests.review.sessions import contents, make, read
from tests.scans.files import chest, write_nifti, write_series
from tests.train.recipes.evidence.tiny import tiny_arguments
from train.__main__ import main
from train.data.sample import Sample
from train.recipes import loop
from train.recipes.evidence.lungs.finder import masked_outlines, train_finder
from train.recipes.evidence.settings import ARCHITECTURE


@pytest.fixture
def spawned_loaders(monkeypatch):
    """As with a GPU on Windows."""
    monkeypatch.setattr(loop, "_loader_workers", lambda _: 1)
    monkeypatch.setattr(
        loop, "DataLoader", partial(loop.DataLoader, multiprocessing_context="spawn")
    )


def saved_split(bundle):
    with (bundle / "split.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_table_of_studies_trains_and_is_judged_by_patient(tmp_path, capsys):
    rows = ["study,PCR"]
    for seed in range(6):
        write_nifti(tmp_path / f"p{seed}.nii", chest(14, 256, seed, diseased=seed % 2 == 1))
        rows.append(f"p{seed},{seed % 2}")
    (tmp_path / "pcr.csv").write_text("\n".join(rows))
    assert main(tiny_arguments(tmp_path / "pcr.csv", tmp_path / "out")) == 0

    printed = capsys.readouterr().out
    assert "too small to tell whether this helped: it has 1 COVID and 1 non-COVID" in printed
    assert "Use it with" not in printed
    figures = {each.measure: each for each in read_info(tmp_path / "out").figures}
    assert figures["AUC, starting model"].basis == "2 studies"
    assert "of 1 chests" in figures["With COVID: called COVID"].basis
    assert not any("pictures" in each.basis for each in figures.values())
    split = saved_split(tmp_path / "out")
    assert len({(row["patient"], row["part"]) for row in split if row["part"] != "dropped"}) == 6
    assert {row["label"] for row in split if row["patient"] == "p1"} == {"COVID", ""}


def test_a_patient_given_both_as_slices_and_as_a_study_is_refused(tmp_path, capsys):
    files = write_series(tmp_path / "site/non-COVID/a", chest(12, 256))
    (tmp_path / "manifest.csv").write_text(f"file,label\n{files[5]},non-COVID")
    arguments = tiny_arguments(tmp_path / "site", tmp_path / "out")
    assert main([str(tmp_path / "manifest.csv"), *arguments]) == 1
    assert "both a labelled slice and part of a labelled study" in capsys.readouterr().err


def test_a_review_sessions_labels_train(class_folders, tmp_path, spawned_loaders, diseased_phantom):
    rows = [f"{each.name},{each.parent.name},{each.name}" for each in class_folders.glob("*/*")]
    (truth := tmp_path / "truth.csv").write_text("\n".join(["folder,truth,patient", *rows]))
    session = make(Store(tmp_path / "review"), class_folders, truth, readers=("Reader 1",))
    for case in contents(session).cases:
        read(session, 1, case.number, 1 if "non-COVID" in case.source else 5)
    exported = zipfile.ZipFile(io.BytesIO(training_set(session, contents(session))))
    exported.extractall(tmp_path / "labels")
    assert main(tiny_arguments(tmp_path / "labels", tmp_path / "out")) == 0
    assert len(saved_split(tmp_path / "out")) == 24
    assert covfuse.load(tmp_path / "out").predict(diseased_phantom.scan).p_covid > 0.5


def test_the_lung_finder_trains_with_spawned_loaders(clear_phantom, tmp_path, spawned_loaders):
    clear_phantom.picture().save(tmp_path / "slice.png")
    Image.fromarray(clear_phantom.lung).save(tmp_path / "lung.png")
    sample = Sample(tmp_path / "slice.png", "site", False, "a", lung_mask=tmp_path / "lung.png")
    finder = Network(ARCHITECTURE).lung_finder
    before = next(finder.decoder.parameters()).clone()
    train_finder(finder, masked_outlines([sample]), loop.Schedule(2, 2, 0), tmp_path / "checkpoint")
    assert not torch.equal(next(finder.decoder.parameters()), before)
