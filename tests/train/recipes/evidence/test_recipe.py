import shutil
import socket

import numpy as np
import pytest
import torch
import torchvision
from PIL import Image

import covfuse
from covfuse.model.bundle.files import load_bundle, read_info
from covfuse.model.bundle.locate import locate_bundle
from covfuse.model.engines.int8 import RoundedWeights, integer_convolutions
from covfuse.model.model import Model
from covfuse.scans.phantom import phantom_slice
from tests.train.recipes.evidence.tiny import tiny_arguments, train_tiny
from train.__main__ import main
from train.evaluation.outcomes import predict_samples
from train.recipes.evidence import cross_validation
from train.recipes.evidence.backbones import stages as backbone_stages
from train.recipes.evidence.lungs import other_images
from train.recipes.evidence.lungs import stages as lung_stages


def test_class_folders_alone_give_a_model_that_tells_the_classes_apart(
    tiny_bundle, model, clear_phantom, diseased_phantom
):
    tiny = covfuse.load(tiny_bundle)
    assert tiny.predict(diseased_phantom.scan).verdict == "COVID"
    assert tiny.predict(clear_phantom.scan).verdict == "non-COVID"
    assert tiny.predict(Image.effect_noise((300, 300), 60)).verdict == "refused"
    for name, backbone in tiny.network.backbones.items():
        before = model.network.backbones[name].trunk.output.weight
        assert not torch.equal(backbone.trunk.output.weight, before)


def test_a_bundle_records_its_curve_its_figures_and_its_teachers_data(tiny_bundle):
    info = read_info(tiny_bundle)
    curve = info.training["woa"]["best_fitness_every_10"]
    assert curve == sorted(curve, reverse=True)
    assert curve[-1] < curve[0]
    assert {"WOA: AUC", "Adam: AUC", "phantoms: AUC"} <= {each.measure for each in info.figures}
    assert {credit.name: credit.use for credit in info.data}["soares"] == "through the teacher"
    assert (tiny_bundle / "plots" / "training.png").exists()


def test_a_new_bundle_is_ready_for_int8(tiny_bundle):
    network, info = load_bundle(tiny_bundle)
    assert set(info.int8_ceilings) == {"vgg16", "resnet50"}
    for conv in integer_convolutions(network.resnet50.trunk):
        rounded = RoundedWeights(conv.weight)(conv.weight)
        torch.testing.assert_close(rounded, conv.weight, rtol=2e-3, atol=1e-6)


def test_a_second_run_reuses_every_stage(tiny_bundle, class_folders, diseased_phantom, monkeypatch):
    monkeypatch.delattr(backbone_stages, "finetune")
    monkeypatch.setattr(backbone_stages, "teachers_evidence", lambda *_: pytest.fail("ran again"))
    again = tiny_bundle.parent / "again"
    assert main(tiny_arguments(class_folders, again)) == 0
    first, second = (covfuse.load(f).predict(diseased_phantom.scan) for f in (tiny_bundle, again))
    # The head is fitted again, and its sums don't always round alike.
    assert second.p_covid == pytest.approx(first.p_covid, abs=0.02)


def test_two_processes_give_what_one_does_with_twice_the_batch(
    tiny_bundle, class_folders, tmp_path
):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = "-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1"
    launcher += f" --master-port {port} -m -- train"
    run = train_tiny(class_folders, tmp_path / "two", "--batch-size", 1, launcher=launcher.split())
    assert run.returncode == 0, run.stderr
    start, one, two = (
        load_bundle(folder)[0].resnet50.trunk.narrow[0].bias
        for folder in (covfuse.load().location.folder, tiny_bundle, tmp_path / "two")
    )
    assert (two - one).norm() < 0.1 * (one - start).norm()


def test_masks_and_other_images_train_every_part_anew(tmp_path, monkeypatch, model):
    rows = ["file,label,patient,lung_mask,lesion_mask"]
    for seed in range(1, 11):
        phantom = phantom_slice(diseased=seed % 2 == 1, seed=seed, size=256)
        phantom.picture().save(tmp_path / f"{seed}.png")
        Image.fromarray(phantom.lung).save(tmp_path / f"lung{seed}.png")
        Image.fromarray(phantom.lesion).save(tmp_path / f"lesion{seed}.png")
        label = "COVID" if seed % 2 else "non-COVID"
        rows.append(f"{seed}.png,{label},p{seed},lung{seed}.png,lesion{seed}.png")
    (tmp_path / "manifest.csv").write_text("\n".join(rows))
    (others := tmp_path / "others").mkdir()
    for seed, name in enumerate(["first_1", "first_2", "second_1"]):
        doodle = other_images.doodle(np.random.default_rng(seed))
        Image.fromarray((doodle * 255).astype(np.uint8)).save(others / f"{name}.png")
    for module in (lung_stages, backbone_stages):  # random weights stand in for ImageNet's
        monkeypatch.setattr(module, "imagenet", lambda n: torchvision.models.get_model(n).eval())
    monkeypatch.setattr(lung_stages, "GATE_IMAGES", 200)
    monkeypatch.setattr(lung_stages, "BATCH", 4)
    options = f"--steps 60 --batch-size 1 --not-chest {others} --cache {tmp_path}/cache"
    assert main([str(tmp_path / "manifest.csv"), "--out", f"{tmp_path}/new", *options.split()]) == 0
    network, info = load_bundle(tmp_path / "new")
    assert info.training["teacher_sha256"] is None
    assert not torch.equal(network.gate.centre, model.network.gate.centre)
    [gate] = [each for each in info.figures if each.measure.startswith("Images that are not")]
    assert "first 2/2, second 1/1" in gate.basis


def test_cross_validation_scores_each_fold_with_backbones_that_never_saw_it(
    class_folders, tmp_path, monkeypatch
):
    seen, tested = [], []

    def note_lessons(backbones, examples, schedule, checkpoint):
        seen.append(({crop.sample.patient for crop in examples.crops}, schedule.steps))
        return [0.0]

    def note_tests(model, samples):
        tested.append({sample.patient for sample in samples})
        return predict_samples(model, samples)

    monkeypatch.setattr(backbone_stages, "finetune", note_lessons)
    monkeypatch.setattr(backbone_stages, "_take_imagenet", lambda *_: None)
    monkeypatch.setattr(cross_validation, "predict_samples", note_tests)
    monkeypatch.setattr(covfuse, "load", lambda f: Model.open(locate_bundle(f), "torch"))
    assert main(tiny_arguments(class_folders, tmp_path / "out", "--cross-validate", 3)) == 0
    assert [steps for _, steps in seen] == [4] + [3] * 4
    assert len(set.union(*tested)) == 8
    for (patients, _), held_out in zip(seen[1:], tested, strict=True):
        assert not patients & held_out
    figures = {each.measure: each for each in read_info(tmp_path / "out").figures}
    assert "of 20 scored slices" in figures["phantoms, five folds: accuracy at 0.5"].basis


def test_cross_validation_refuses_a_teacher_that_has_seen_the_data(class_folders, tmp_path, capsys):
    data = shutil.copytree(class_folders, tmp_path / "soares")
    assert main(tiny_arguments(data, tmp_path / "out", "--cross-validate", 3)) == 1
    assert "has learnt from soares" in capsys.readouterr().err
    assert not (tmp_path / "cache").exists()


def test_one_class_is_refused_before_any_training(class_folders, tmp_path, capsys):
    shutil.copytree(class_folders / "COVID", tmp_path / "data" / "COVID")
    assert main(tiny_arguments(tmp_path / "data", tmp_path / "out")) == 1
    assert "No non-COVID slices are left to train on" in capsys.readouterr().err
    assert not (tmp_path / "cache").exists()


def test_push_uploads_the_finished_bundle(tiny_bundle, class_folders, hub):
    out = tiny_bundle.parent / "pushed"
    assert main(tiny_arguments(class_folders, out, "--push", "lab/fresh")) == 0
    assert covfuse.load("lab/fresh").info.weights_sha256 == read_info(out).weights_sha256


def test_a_bad_token_stops_a_run_before_it_trains(
    class_folders, hub, tmp_path, monkeypatch, capsys
):
    from tests.hub.accounts import REVOKED_TOKEN

    monkeypatch.setenv("HF_TOKEN", REVOKED_TOKEN)
    assert main(tiny_arguments(class_folders, tmp_path / "out", "--push", "lab/fresh")) == 1
    printed = capsys.readouterr().err
    assert "token" in printed
    assert REVOKED_TOKEN not in printed
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("arguments", [["fit"], ["nowhere"], [".", "--steps", "0"]])
def test_bad_arguments_give_a_message_not_a_traceback(arguments, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(arguments) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1
