"""A stand-in for the model, so that the page's tests can choose the answer and its timing."""

import threading

import numpy as np
from PIL import Image

from covfuse.model.bundle.locate import BundleLocation
from covfuse.model.bundle.schema import Architecture, BundleInfo, DataCredit, Figure, Thresholds
from covfuse.model.prediction import Heat, LungArea, Prediction, Refusal

INFO = BundleInfo(
    name="scripted",
    architecture=Architecture(kind="evidence", input_shape=(8, 8), hidden_units=1),
    thresholds=Thresholds(low=0.4, high=0.6),
    figures=(
        Figure(
            group="Unseen sites",
            measure="Accuracy",
            value=0.25,
            unit="share",
            interval=(0.125, 0.5),
            basis="8 made-up slices",
        ),
    ),
    known_failures=("<b>Bold</b> ${1 + 1} {{braces}}",),
    data=(DataCredit(name="Made-up set", use="none", credit="nobody", licence="CC0"),),
)


def _heat():
    """VGG-16 lights the top left quarter of the image, and ResNet-50 the bottom right."""
    top_left = np.zeros((8, 8), np.float32)
    top_left[:4, :4] = 1
    grids = {"vgg16": top_left, "resnet50": top_left[::-1, ::-1].copy()}
    return Heat(grids, np.full((8, 8), 255, np.uint8), np.eye(2, 3))


class ScriptedModel:
    info, version = INFO, "scripted-1234"

    def __init__(self, folder):
        self.location = BundleLocation(folder, "someone/scripted", "0123456789abcdef")
        (folder / "plots").mkdir()
        Image.new("RGB", (30, 20)).save(folder / "plots" / "roc.png")
        self.released = threading.Event()
        self.reset()

    def reset(self):
        self.p_covid = lambda scan: 0.9
        self.backbones = {"vgg16": 0.8, "resnet50": 0.7}
        self.changes = {}  # further fields of each prediction
        self.hold_at = None
        self.held = 0
        self.runs = []  # the slices of each call; an earlier test's upload may add a short one
        self.released.set()

    def hold_series_at(self, index):
        """Every series stops before this slice until `released` is set."""
        self.hold_at = index
        self.released.clear()

    def predict_slices(self, scans, chest_turns=None):
        self.runs.append(run := [])
        for index, scan in enumerate(scans):
            if index == self.hold_at:
                self.held += 1
                self.released.wait()
            run.append(index)
            shape, p_covid = scan.pixels.shape, self.p_covid(scan)
            if p_covid is None:
                yield Prediction("refused", shape, refusal=Refusal.NO_LUNG)
                continue
            yield Prediction(
                self.info.thresholds.verdict(p_covid),
                shape,
                p_covid,
                backbone_p_covid=self.backbones,
                right_lung=LungArea(1000, 300),
                left_lung=LungArea(1000, 100),
                heat=_heat(),
                **self.changes,
            )
