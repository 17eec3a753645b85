import argparse
from collections import Counter
from pathlib import Path
from urllib.error import URLError

import numpy as np
import pytest
import torch
import torchvision
from torch import nn

import covfuse
from covfuse.model.network.paper_backbones import WholeBackbone
from covfuse.scans.phantom import phantom_slice
from train.data.datasets import read_dataset
from train.data.sample import Sample
from train.recipes.paper import finetune, networks
from train.recipes.paper.finetune import Epochs, StepDecay, fine_tuned
from train.recipes.paper.protocol import Images, random_split
from train.recipes.paper.recipe import train_paper
from train.recipes.paper.settings import PaperSettings, add_options, settings_from


def small(width=16):
    """Stands in for a pretrained network, which would need a download and minutes a test."""
    trunk = [nn.Conv2d(3, 8, 3, 2), nn.ReLU()]
    tail = [nn.AdaptiveAvgPool2d(4), nn.Flatten(), nn.Dropout(0.1), nn.Linear(128, width)]
    return WholeBackbone(trunk, tail, width)


@pytest.fixture
def parts(monkeypatch):
    monkeypatch.setattr(finetune, "pretrained", lambda _: small())
    labels = np.arange(30) % 2 == 1
    pixels = np.random.default_rng(0).random((30, 1, 32, 32))
    return dict.fromkeys(("train", "validation"), Images(pixels.astype(np.float32), labels))


def test_the_defaults_are_the_papers():
    parser = argparse.ArgumentParser()
    parser.set_defaults(seed=0)
    add_options(parser)
    expected = PaperSettings(224, 30, 0.1, ("googlenet", "densenet201"))
    assert settings_from(parser.parse_args([])) == expected
    with pytest.raises(covfuse.InputError, match="at least one epoch"):
        settings_from(parser.parse_args(["--epochs", "0"]))


def test_the_rate_falls_tenfold_every_ten_epochs():
    shares = [StepDecay(30, 10, 0).rate_share(epoch) for epoch in range(30)]
    assert shares == pytest.approx([1] * 10 + [0.1] * 10 + [0.01] * 10)


def test_the_split_has_the_papers_test_counts():
    samples = [Sample(Path(str(index)), "soares", index < 1252, "") for index in range(2481)]
    split = random_split(samples, 0)
    assert Counter(sample.is_covid for sample in split.test) == {True: 313, False: 307}
    assert Counter(split.train + split.validation + split.test) == Counter(samples)


def test_an_epoch_shows_each_slice_once_in_a_new_order():
    examples = Epochs(Images(np.arange(20), np.zeros(20)), 20, 0)
    first, second = ([examples[start + i][0] for i in range(20)] for start in (0, 20))
    assert sorted(first) == sorted(second) == list(range(20))
    assert first != second


def test_a_rate_that_diverges_is_cut_and_recorded(parts, tmp_path):
    result = fine_tuned("net", parts, PaperSettings(epochs=6, rate=50), tmp_path, "")
    assert result["diverged"][0]["rate"] == 50
    assert result["rate"] == pytest.approx(50 / 10 ** len(result["diverged"]))
    assert result["logits"]["train"].isfinite().all()
    with pytest.raises(covfuse.InputError, match="lower --rate"):
        fine_tuned("net", parts, PaperSettings(epochs=6, rate=1e20), tmp_path, "")


def test_a_killed_run_resumes_to_the_same_weights_and_curves(parts, tmp_path, monkeypatch):
    settings = PaperSettings(epochs=3, rate=0.01)
    whole = fine_tuned("net", parts, settings, tmp_path / "whole", "")
    asked, example = [], Epochs.__getitem__

    def killed_once(self, index):
        asked.append(index)
        if len(asked) == 51:
            raise KeyboardInterrupt
        return example(self, index)

    monkeypatch.setattr(finetune, "CHECKPOINT_EVERY_S", 0)
    monkeypatch.setattr(Epochs, "__getitem__", killed_once)
    with pytest.raises(KeyboardInterrupt):
        fine_tuned("net", parts, settings, tmp_path / "killed", "")
    resumed = fine_tuned("net", parts, settings, tmp_path / "killed", "")
    assert asked[51:] == list(range(50, 90))
    assert resumed["curves"] == whole["curves"]
    torch.testing.assert_close(resumed["weights"], whole["weights"], rtol=0, atol=0)


@pytest.mark.parametrize("name", ["googlenet", "densenet201"])
def test_the_baselines_give_the_features_before_their_classifier(name, monkeypatch):
    options = {"aux_logits": False, "init_weights": False} if name == "googlenet" else {}
    untrained = torchvision.models.get_model(name, **options)
    monkeypatch.setattr(networks, "imagenet", lambda _: untrained)
    monkeypatch.setattr(torchvision.models, "googlenet", lambda weights: untrained)
    network = networks.pretrained(name).eval()
    features = network.pool(network.trunk(torch.rand(2, 1, 32, 32)))
    assert features.shape == (2, {"googlenet": 1024, "densenet201": 1920}[name])
    assert network.alone(features).shape == (2, 1)


def test_the_recipe_gives_a_bundle_that_is_served_like_any_other(tmp_path, monkeypatch, capsys):
    def pretrained(name):
        if name == "googlenet":
            raise URLError("no route")
        return small()

    monkeypatch.setattr(finetune, "pretrained", pretrained)
    monkeypatch.setattr(WholeBackbone, "vgg16", small)
    monkeypatch.setattr(WholeBackbone, "resnet50", small)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for name in ("COVID", "non-COVID"):
        (tmp_path / "data" / name).mkdir(parents=True)
        for seed in range(20):
            picture = phantom_slice(diseased=name == "COVID", seed=seed, size=160).picture()
            picture.save(tmp_path / "data" / name / f"{seed}.png")
    samples = read_dataset(tmp_path / "data")

    train_paper(samples, tmp_path / "bundle", tmp_path / "cache", PaperSettings(32, 2, 0.01))

    model = covfuse.load(tmp_path / "bundle")
    rows = Counter(figure.measure.split(": ")[0] for figure in model.info.figures)
    assert list(rows) == ["VGG-16", "ResNet-50", "DenseNet-201", "Fused"]
    assert model.info.training["not_run"] == ["googlenet"]
    assert "GoogLeNet is not run" in capsys.readouterr().out
    served = model.predict(samples[0].path)
    assert {name: heat.shape for name, heat in served.maps.items()} == {
        "vgg16": (160, 160),
        "resnet50": (160, 160),
    }
    trained_on = torch.from_numpy(Images.read(samples[:1], 32).pixels)
    calibration = model.info.calibration
    logit = calibration.slope * model.network(trained_on, None) + calibration.intercept
    assert served.p_covid == pytest.approx(logit.sigmoid().item(), abs=0.02)


def test_a_first_step_that_float16_overflows_leaves_no_stray_momentum(monkeypatch):
    monkeypatch.setattr(torch, "empty_like", lambda like: torch.full_like(like, 1e6))
    line = nn.Linear(1, 1, bias=False)
    nn.init.zeros_(line.weight)
    optimiser, scaler = finetune.sgd(line, 0.1, "fp16"), torch.amp.GradScaler("cpu")
    for gradient in (float("inf"), 1.0):
        optimiser.zero_grad()
        scaler.scale(line.weight.sum() * gradient).backward()
        scaler.step(optimiser)
        scaler.update()
    assert line.weight.item() == pytest.approx(-0.1)
