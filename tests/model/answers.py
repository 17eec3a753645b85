"""A bundle's answers on phantoms, as plain data that can be pinned.

After shipping new weights, pin theirs with `python -m tests.model.answers`. The answers of a
released bundle are never written again.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from covfuse.model.bundle.locate import DEFAULT_BUNDLE, locate_bundle
from covfuse.model.model import Model
from covfuse.scans.phantom import phantom_slice
from tests.scans.files import chest, write_series

STORED = Path(__file__).with_name("stored")


def answers(bundle):
    model = Model.open(locate_bundle(bundle), "torch")
    with tempfile.TemporaryDirectory() as folder:
        series = {
            name: _of_series(model.predict_series(paths)[0]) for name, paths in _series(folder)
        }
    slices = {name: _of_slice(model.predict(source)) for name, source in _slices()}
    return {"version": model.version, "slices": slices, "series": series}


def _slices():
    for kind, diseased in (("clear", False), ("diseased", True)):
        for position_mm in (-110, -60, 0, 80):
            phantom = phantom_slice(diseased=diseased, seed=1, position_mm=position_mm, size=384)
            yield f"{kind} at {position_mm} mm", phantom.scan
        picture = phantom_slice(diseased=diseased, seed=2, size=384).picture()
        yield f"{kind} picture", picture
        yield f"{kind} picture, turned", picture.transpose(Image.Transpose.ROTATE_90)
        yield f"{kind} picture, with a border", ImageOps.expand(picture, (90, 20, 30, 60), 255)
    yield "neck", phantom_slice(position_mm=150, size=384).scan
    yield "mediastinal window", phantom_slice(size=384).scan.pixels.clip(-160, 240) // 2 + 80
    yield "noise", np.random.default_rng(0).integers(256, size=(256, 256), dtype=np.uint8)


def _series(folder):
    for kind, diseased in (("clear", False), ("diseased", True)):
        scans = chest(slices=40, size=256, seed=3, diseased=diseased)
        yield kind, write_series(Path(folder, kind), scans)


def _of_slice(result):
    grids = result.maps_at((48, 48))
    return {
        "verdict": result.verdict,
        "p_covid": result.p_covid,
        "alone": result.backbone_p_covid,
        "affected_share": result.affected_share,
        "heat_by_quadrant": {
            name: grid.reshape(2, 24, 2, 24).mean((1, 3)).ravel().tolist()
            for name, grid in grids.items()
        },
    }


def _of_series(result):
    return {
        "verdict": result.verdict,
        "p_covid": result.p_covid,
        "affected_shares": [result.right_affected_share, result.left_affected_share],
        "slices": [each.p_covid for each in result.slices],
    }


if __name__ == "__main__":
    rounded = json.loads(
        json.dumps(answers(DEFAULT_BUNDLE)), parse_float=lambda text: round(float(text), 6)
    )
    (STORED / "built-in.json").write_text(json.dumps(rounded, indent=1) + "\n")
