"""A stand-in model whose every answer is written in the picture, so figures have right values."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.special import expit, logit

from covfuse.model.bundle.schema import Architecture, BundleInfo, Thresholds
from covfuse.model.prediction import Heat, Prediction, Refusal
from covfuse.scans.read import read_slice

SIDE = 64


class Oracle:
    """The median grey, over 200, is the probability, and above 200 it refuses.

    From 0.5 up, VGG-16's map is hot at the top left and ResNet-50's at the bottom right.
    """

    version = "oracle 1"
    network = torch.nn.Linear(1, 1)
    info = BundleInfo(
        name="oracle",
        architecture=Architecture(kind="evidence", input_shape=(SIDE, SIDE), hidden_units=1),
        thresholds=Thresholds(low=0.3, high=0.7),
    )

    def __init__(self, folder):
        self.location = SimpleNamespace(folder=folder)
        self.calls = 0

    def predict(self, source):
        self.calls += 1
        pixels = read_slice(source).pixels
        p_covid = float(np.median(pixels)) / 200
        if p_covid > 1:
            return Prediction("refused", pixels.shape, refusal=Refusal.NO_LUNG)
        grid = np.zeros((4, 4), np.float32)
        grid[0, 0] = p_covid >= 0.5
        grids = {"vgg16": grid, "resnet50": grid[::-1, ::-1].copy()}
        return Prediction(
            self.info.thresholds.verdict(p_covid),
            pixels.shape,
            p_covid,
            backbone_p_covid={"vgg16": p_covid, "resnet50": float(expit(-logit(p_covid)))},
            heat=Heat(grids, np.full((SIDE, SIDE), 255, np.uint8), np.eye(2, 3)),
        )


@pytest.fixture
def oracle(tmp_path):
    folder = tmp_path / "bundle"
    folder.mkdir()
    (folder / "model.safetensors").write_bytes(b"weights")
    return Oracle(folder)


@pytest.fixture
def make_site(tmp_path):
    """Writes a data set from rows of (label, probability or None, patient, other cells...)."""

    def make(name, rows, columns=""):
        folder = tmp_path / name
        folder.mkdir()
        lesion = np.zeros((SIDE, SIDE), np.uint8)
        lesion[:20, :20] = 1
        Image.fromarray(lesion).save(folder / "lesion.png")
        lines = [f"file,label,patient,{columns}"]
        for index, (label, p_covid, *others) in enumerate(rows):
            pixels = np.full((SIDE, SIDE), 255 if p_covid is None else round(200 * p_covid))
            texture = np.random.default_rng([*name.encode(), index]).integers(0, 256, (12, 32))
            pixels[:24] = texture.repeat(2, 0).repeat(2, 1)
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{index}.png")
            lines.append(",".join(map(str, (f"{index}.png", label, *others))))
        (folder / "manifest.csv").write_text("\n".join(lines), "utf-8")
        return folder

    return make
