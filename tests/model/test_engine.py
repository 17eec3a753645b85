import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from covfuse.errors import ModelError
from covfuse.model.bundle.schema import Thresholds
from covfuse.model.engines import hardware
from covfuse.model.engines import on_openvino as engine
from covfuse.model.engines.int8 import in_int8
from covfuse.model.engines.on_torch import on_torch
from covfuse.model.model import FIRST_ALONE, Model
from covfuse.model.network.backbones import TEXTURE
from covfuse.model.network.layers import as_imagenet
from covfuse.model.prediction import VISIBLE_EVIDENCE


def assert_same_answer(result, expected):
    assert result.verdict == expected.verdict
    assert result.p_covid == pytest.approx(expected.p_covid, abs=0.05)
    for name, heat in expected.maps.items():
        np.testing.assert_allclose(result.maps[name], heat, atol=0.15)
        if heat.max() >= VISIBLE_EVIDENCE:
            assert np.corrcoef(result.maps[name].ravel(), heat.ravel())[0, 1] >= 0.98


def test_the_default_engine_agrees_with_torch(model, clear_phantom, diseased_phantom):
    reference = Model.open(model.location, "torch")
    for phantom in (clear_phantom, diseased_phantom):
        assert_same_answer(model.predict(phantom.scan), reference.predict(phantom.scan))


def test_a_cpu_without_vnni_gets_32_bits_and_the_references_answer(
    model, diseased_phantom, monkeypatch
):
    monkeypatch.setattr("covfuse.model.engines.parts.has_int8", lambda: False)
    plain, reference = Model.open(model.location, "openvino"), Model.open(model.location, "torch")
    assert not plain.is_int8
    result, expected = (each.predict(diseased_phantom.scan) for each in (plain, reference))
    np.testing.assert_allclose(result.maps["resnet50"], expected.maps["resnet50"], atol=1e-4)


@pytest.mark.parametrize("above", [-0.005, 0.05])
def test_a_close_call_in_int8_is_scored_again_in_32_bits(
    model, diseased_phantom, monkeypatch, above
):
    monkeypatch.setattr("covfuse.model.engines.parts.has_int8", lambda: True)
    quick, scan = Model.open(model.location, "openvino"), diseased_phantom.scan
    exact = Model.open(model.location, "torch").predict(scan)
    rounded = quick.predict(scan)
    assert not np.allclose(rounded.maps["vgg16"], exact.maps["vgg16"], atol=1e-4)
    close = Thresholds(low=0, high=min(rounded.p_covid + above, 1))
    quick.info = quick.info.model_copy(update={"thresholds": close})
    np.testing.assert_allclose(quick.predict(scan).maps["vgg16"], exact.maps["vgg16"], atol=1e-4)


@pytest.mark.parametrize("name", ["vgg16", "resnet50"])
def test_a_trunk_in_int8_is_rounded_and_still_follows_the_trunk(model, name):
    trunk = model.network.backbones[name].trunk
    crop = torch.rand(1, 1, 64, 64, generator=torch.Generator().manual_seed(0)) * 0.4
    before = trunk(crop)
    rounded = in_int8(trunk, model.info.int8_ceilings[name])
    stem, rounded_stem = (each.stages[:2](as_imagenet(crop)) for each in (trunk, rounded))
    assert len(rounded_stem.unique()) <= 256 < len(stem.unique())
    torch.testing.assert_close(rounded(crop)[:, :TEXTURE], before[:, :TEXTURE], atol=0.1, rtol=0)
    assert torch.equal(trunk(crop), before)


def test_graphs_with_other_ceilings_are_cached_apart(model):
    trunk, ceilings = model.network.vgg16.trunk, model.info.int8_ceilings["vgg16"]
    doubled = {name: 2 * ceiling for name, ceiling in ceilings.items()}
    assert str(in_int8(trunk, ceilings)) != str(in_int8(trunk, doubled))


def test_the_default_engine_agrees_with_torch_on_real_scans(model, real_data):
    reference = Model.open(model.location, "torch")
    paths = sorted(real_data.glob("mosmed/images/*"))[::20]
    assert len(paths) > 10
    for path in paths:
        assert_same_answer(model.predict(path), reference.predict(path))


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:20], lambda data: data[:-9000] + bytes(4000) + data[-5000:]],
    ids=["cut off", "weights zeroed"],
)
def test_a_damaged_cache_is_rebuilt_and_every_run_gives_the_same_numbers(
    tmp_path, monkeypatch, damage
):
    monkeypatch.setattr(engine, "user_cache_path", lambda name: tmp_path)
    conv, image = torch.nn.Conv2d(1, 400, 3), np.ones((8, 8), np.float32)
    first = engine.on_openvino(conv, image.shape, "conv")(image)
    np.testing.assert_allclose(first, on_torch(conv)(image), atol=1e-5)
    np.testing.assert_array_equal(engine.on_openvino(conv, image.shape, "conv")(image), first)
    [cached] = tmp_path.iterdir()
    cached.write_bytes(damaged := damage(cached.read_bytes()))
    np.testing.assert_array_equal(engine.on_openvino(conv, image.shape, "conv")(image), first)
    assert cached.read_bytes() != damaged


def test_a_card_that_torch_has_no_kernels_for_leaves_the_cpu_to_it(model, monkeypatch, caplog):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nadvice on debugging")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    assert not hardware.has_cuda.__wrapped__()
    assert "no kernel image is available). Using the CPU" in caplog.text
    monkeypatch.setattr("covfuse.model.model.has_cuda", lambda: False)
    with pytest.raises(ModelError, match="no GPU"):
        Model.open(model.location, "cuda")


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(engine, "user_cache_path", lambda name: tmp_path / "file" / name)
    conv, image = torch.nn.Conv2d(1, 2, 3), np.ones((8, 8), np.float32)
    result = engine.on_openvino(conv, image.shape, "conv")(image)
    np.testing.assert_allclose(result, on_torch(conv)(image), atol=1e-5)


def test_slices_scored_side_by_side_get_their_own_answers_in_order(
    model, clear_phantom, diseased_phantom
):
    scans = [clear_phantom.scan, diseased_phantom.scan, diseased_phantom.scan] * FIRST_ALONE
    alone = [model.predict(scan).p_covid for scan in scans[:3]] * FIRST_ALONE
    assert [each.p_covid for each in model.predict_slices(scans)] == pytest.approx(alone, abs=1e-6)


@pytest.mark.skipif(os.name != "posix", reason="only POSIX has stacks for signals")
def test_a_signal_is_still_handled_after_another_thread_dropped_the_last_model():
    script = """
import signal, threading, torch
from covfuse.model.engines.on_openvino import on_openvino
signal.signal(signal.SIGINT, lambda *_: print("handled"))
runs = [on_openvino(torch.nn.Conv2d(1, 2, 3), (8, 8), "any convolution")]
(thread := threading.Thread(target=runs.clear)).start()
thread.join()
signal.raise_signal(signal.SIGINT)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "handled\n"
