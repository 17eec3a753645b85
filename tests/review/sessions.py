"""Small sessions for tests, scored by a model whose answers are known. All reads are made up."""

import sqlite3
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
from PIL import Image

from covfuse.model.bundle.schema import Preprocessing, Thresholds
from covfuse.model.prediction import Heat, LungArea, Prediction, Refusal
from covfuse.review.roles.reader import ReaderAccess, Submission
from covfuse.review.setup.create import Plan, create_session
from covfuse.review.storage.contents import Contents
from covfuse.review.storage.records import Answer

HIGH, LOW = 0.9137, 0.0421
RATINGS = {"vgg16": 4, "resnet50": 2}


class ScriptedModel:
    """Calls bright pictures COVID, or dark ones if contrary, and refuses flat ones."""

    version = "scripted-1"
    info = SimpleNamespace(thresholds=Thresholds(low=0.4, high=0.6), preprocessing=Preprocessing())

    def __init__(self, contrary=False):
        self.contrary = contrary

    def predict_slices(self, scans, chest_turns=None):
        for scan in scans:
            shape = scan.pixels.shape
            if np.ptp(scan.pixels) == 0:
                yield Prediction(
                    "refused", shape, None, Refusal.BLANK, refusal_detail=scan.ruled_out
                )
                continue
            is_covid = (scan.pixels.mean() > 128) != self.contrary
            ramp = np.tile(np.linspace(0, 1, 8, dtype=np.float32), (8, 1)) * is_covid
            lungs = np.full((8, 8), 255, np.uint8)
            heat = Heat({"vgg16": ramp, "resnet50": ramp.T.copy()}, lungs, np.eye(2, 3))
            verdict, p_covid = ("COVID", HIGH) if is_covid else ("non-COVID", LOW)
            lung = LungArea(1000, 300 * is_covid)
            yield Prediction(verdict, shape, p_covid, right_lung=lung, left_lung=lung, heat=heat)


def picture(bright, seed=0, shape=(64, 80)):
    return np.random.default_rng(seed).integers(0, 100, shape, np.uint8) + np.uint8(150 * bright)


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def class_folders(folder, each=2):
    """As Kaggle lays them out, with the answer in every name."""
    for n in range(1, each + 1):
        save(folder / "COVID" / f"Covid ({n}).png", picture(True, n))
        save(folder / "non-COVID" / f"Non-Covid ({n}).png", picture(False, 100 + n))
    return folder


def volume(path, slices=12, step_mm=20):
    import nibabel

    values = np.random.default_rng(0).integers(-1000, 200, (48, 40, slices), np.int16)
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(nibabel.Nifti1Image(values, np.diag([-2, -2, step_mm, 1])), path)
    return path


def make(store, scans, truth=None, model=None, **plan):
    plan = Plan(**{"name": "Trial", "readers": ("Reader 1", "Reader 2")} | plan)
    return create_session(store, model or ScriptedModel(), plan, scans, truth)


def contents(session):
    return Contents.of(session)


def case_from(session, source):
    (case,) = (case for case in contents(session).cases if case.source.endswith(source))
    return case


def read(session, reader, case, corads, phase="before", correction="", seconds=5.0, **more):
    ratings = RATINGS if phase == "after" else {}
    answer = Answer(**{"corads": corads, "score": 20.0 * corads, "map_usefulness": ratings} | more)
    submission = Submission(phase=phase, answer=answer, seconds=seconds, correction=correction)
    return ReaderAccess(session, reader).submit(case, submission)


@contextmanager
def unwritable(monkeypatch):
    """Every database is opened as it is on a read-only disk."""
    connect = sqlite3.connect

    def read_only(name, *arguments, **options):
        return connect(str(name).replace("mode=rw", "mode=ro"), *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", read_only)
        yield


def stack(folder, count=4):
    base = np.kron(picture(True, shape=(8, 10)), np.ones((8, 8), np.uint8))
    for n in range(1, count + 1):
        save(folder / f"{n}.png", base + np.uint8(n))
    return folder
