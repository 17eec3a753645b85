"""Stand-in models whose every answer is written in the picture, so figures have right values."""

from types import SimpleNamespace

import numpy as np
import torch
from scipy.special import expit, logit

from covfuse.model.bundle.schema import Architecture, BundleInfo, Thresholds
from covfuse.model.prediction import BACKBONE_TITLES, Heat, LungArea, Prediction, Refusal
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

    def predict_slices(self, scans, chest_turns=None):
        return map(self.predict, scans)


class ChestOracle(Oracle):
    """Reads `write_chest`'s slices: their grey is the lungs' size, plus 100 where they are sick.

    The lungs fill all but eight columns at each side, and a sick slice's left half is opaque.
    """

    def predict(self, source):
        self.calls += 1
        pixels = read_slice(source).pixels
        is_sick, size = divmod(int(np.median(pixels)), 100)
        if not size:
            return Prediction("refused", pixels.shape, refusal=Refusal.NO_LUNG)
        grid = np.zeros((SIDE, SIDE), np.float32)
        grid[:, : SIDE // 2] = is_sick
        lung = np.zeros((SIDE, SIDE), np.uint8)
        lung[:, 8:-8] = 255
        lung_px = size / 160 * pixels.size
        p_covid, area = 0.9 if is_sick else 0.1, LungArea(lung_px, is_sick * lung_px / 2)
        return Prediction(
            self.info.thresholds.verdict(p_covid),
            pixels.shape,
            p_covid,
            backbone_p_covid=dict.fromkeys(BACKBONE_TITLES, p_covid),
            right_lung=area,
            left_lung=area,
            heat=Heat(dict.fromkeys(BACKBONE_TITLES, grid), lung, np.eye(2, 3), grid),
        )
