"""How far the probability moves when one slice is exported in other ways."""

import io
from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageOps
from tqdm import tqdm

from covfuse.model.bundle.schema import Figure
from covfuse.model.prediction import Prediction
from covfuse.scans.read import read_slice
from covfuse.scans.window import display_grey
from train.evaluation.cohorts import Cohort
from train.evaluation.figures.counting import share
from train.evaluation.outcomes import Outcome

if TYPE_CHECKING:
    from covfuse.model.model import Model

SLICES = 100
TOLERATED_SPREAD = 0.15


def export_figures(group: str, model: "Model", cohorts: Sequence[Cohort[Outcome]]) -> list[Figure]:
    """The spread is the highest probability less the lowest, over a slice and its exports."""
    chosen = _choose(cohorts)
    if not chosen:
        return []
    results = {each: _rescore(model, each) for each in tqdm(chosen, "Exports", disable=None)}
    spreads = {each: np.ptp([p for p in ps if p is not None]) for each, ps in results.items()}
    refused = sum(ps.count(None) for ps in results.values())
    basis = (
        f"{len(chosen)} slices, each in another window, crop and size, as JPEG, as a screenshot "
        f"and mirrored; {refused} exports refused"
    )
    return [
        *share(
            group,
            f"Every export scored, and within {TOLERATED_SPREAD} of the others",
            chosen,
            lambda each: None not in results[each] and spreads[each] <= TOLERATED_SPREAD,
        ),
        *(
            Figure(
                group=group,
                measure=f"Spread of probability across exports, {name}",
                value=np.percentile(list(spreads.values()), percentile),
                unit="number",
                basis=basis,
            )
            for name, percentile in (("median", 50), ("largest", 100))
        ),
    ]


def exports(picture: Image.Image, prediction: Prediction) -> dict[str, Image.Image]:
    width, height = picture.size
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=75)
    screenshot = ImageOps.expand(picture, (width // 4, height // 8, width // 10, height // 6), 0)
    ImageDraw.Draw(screenshot).text((6, 6), "Se: 3\nIm: 42\nW: 1500\nL: -600", fill=255)
    return {
        "window": _other_window(picture),
        "crop": picture.crop(_around_lungs(prediction)),
        "size": picture.resize((round(0.7 * width), round(0.7 * height))),
        "JPEG": Image.open(jpeg),
        "screenshot": screenshot,
        "mirror": ImageOps.mirror(picture),
    }


def _other_window(picture: Image.Image) -> Image.Image:
    """A narrower window where air has room to darken, else a wider one."""
    grey = np.asarray(picture, np.float32)
    grey = (grey - 34) * 1.25 if np.percentile(grey, 5) >= 34 else 30 + 0.8 * grey
    return Image.fromarray(grey.clip(0, 255).round().astype(np.uint8))


def _choose(cohorts: Sequence[Cohort[Outcome]]) -> list[Outcome]:
    """A seeded sample that takes from each cohort in turn."""
    rng = np.random.default_rng(0)
    shuffled = [[c.scored[i] for i in rng.permutation(len(c.scored))[:SLICES]] for c in cohorts]
    return [each for turn in zip_longest(*shuffled) for each in turn if each][:SLICES]


def _rescore(model: "Model", outcome: Outcome) -> list[float | None]:
    scan = read_slice(outcome.sample.path)
    original = model.predict(scan)
    pictures = exports(Image.fromarray(display_grey(scan)), original).values()
    return [original.p_covid, *(model.predict(picture).p_covid for picture in pictures)]


def _around_lungs(prediction: Prediction) -> tuple[int, int, int, int]:
    """A tight crop that loses no lung, since that would be another slice."""
    lungs, (rows, columns) = prediction.lung_mask, prediction.shape
    if not lungs.any():
        return 0, 0, columns, rows
    x, y, width, height = cv2.boundingRect(lungs.astype(np.uint8))
    pad = round(0.06 * max(rows, columns))
    left, top = max(x - pad, 0), max(y - pad, 0)
    return left, top, min(x + width + pad, columns), min(y + height + pad, rows)
