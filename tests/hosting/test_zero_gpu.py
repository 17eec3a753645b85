"""Which slices go where. tests/install/test_space.py runs the real `spaces` package."""

import os
import signal
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace

import numpy as np
import pytest

from covfuse.hosting import zero_gpu
from covfuse.model.bundle.locate import DEFAULT_BUNDLE, locate_bundle
from covfuse.model.prediction import Prediction
from covfuse.scans.phantom import phantom_slice

SCAN = phantom_slice(diseased=True, size=256).scan


class Gpu:
    def __init__(self):
        self.loans = []
        self.quota = 100

    def lend(self, location, engine, scans, chest_turns):
        if len(self.loans) == self.quota:
            raise RuntimeError("out of quota")
        self.loans.append(len(scans))
        return [Prediction("refused", scan.pixels.shape) for scan in scans]


@pytest.fixture(scope="module")
def hosted():
    model = zero_gpu.ZeroGpuModel(locate_bundle(DEFAULT_BUNDLE), lambda duration: lambda task: task)
    yield model
    model._cpu.shutdown()


@pytest.fixture
def gpu(hosted, monkeypatch):
    gpu = Gpu()
    monkeypatch.setattr(hosted, "_on_gpu", gpu.lend)
    return gpu


def numbered(count):
    """Blank slices, which are refused at once, each as wide as its number."""
    return (replace(SCAN, pixels=np.zeros((1, n + 1), np.int16)) for n in range(count))


def numbers(predictions):
    return [prediction.shape[1] - 1 for prediction in predictions]


def test_a_slice_gets_the_usual_answer_without_a_loan(hosted, gpu, model):
    result, expected = hosted.predict(SCAN), model.predict(SCAN)
    assert result.p_covid == pytest.approx(expected.p_covid, abs=0.01)
    assert result.maps.keys() == {"vgg16", "resnet50"}
    assert gpu.loans == []


@pytest.mark.parametrize(
    ("count", "loans"), [(0, []), (39, []), (40, [32]), (270, [256]), (300, [256, 36])]
)
def test_the_bulk_of_a_series_is_lent_and_all_comes_back_in_order(hosted, gpu, count, loans):
    assert numbers(hosted.predict_slices(numbered(count))) == list(range(count))
    assert gpu.loans == loans


def test_large_slices_make_smaller_loans(hosted, gpu, monkeypatch):
    monkeypatch.setattr(zero_gpu, "LARGEST_LOAN_PX", 40)
    list(hosted.predict_slices([next(numbered(1))] * 88))
    assert gpu.loans == [40, 40]


def test_the_cpu_finishes_when_the_quota_runs_out(hosted, gpu):
    gpu.quota = 1
    assert numbers(hosted.predict_slices(numbered(600))) == list(range(600))
    assert gpu.loans == [256]


def test_the_first_result_does_not_wait_for_more_slices(hosted, gpu):
    scans = numbered(100)
    next(hosted.predict_slices(scans))
    assert len(list(scans)) == 99


def test_scoring_goes_on_after_the_cpu_process_dies(hosted):
    os.kill(hosted._cpu.submit(os.getpid).result(), signal.SIGTERM)
    with pytest.raises(BrokenProcessPool):
        hosted.predict(SCAN)
    assert hosted.predict(SCAN).p_covid is not None
