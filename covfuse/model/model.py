"""The loaded model: what `covfuse.load()` returns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, islice

import numpy as np

from covfuse.errors import ModelError
from covfuse.model.bundle.files import load_bundle
from covfuse.model.bundle.locate import BundleLocation
from covfuse.model.bundle.schema import BundleInfo
from covfuse.model.engines.hardware import has_cuda
from covfuse.model.engines.on_torch import Run
from covfuse.model.engines.parts import Engine, Parts
from covfuse.model.lung_areas import lung_areas, other_opacity_share
from covfuse.model.network.backbones import OPACITY, TYPICAL
from covfuse.model.network.gradcam import explain
from covfuse.model.network.network import Network
from covfuse.model.prediction import Heat, Prediction, Refusal
from covfuse.model.preprocess.crop import Crop
from covfuse.model.preprocess.prepare import prepare
from covfuse.model.series import UploadPrediction, score_series
from covfuse.model.series_rule import MOST_OPAQUE_TO_CLEAR
from covfuse.scans.discovery.picture_series import Pictures
from covfuse.scans.read import SliceSource, read_slice
from covfuse.scans.slice import Slice
from covfuse.scans.upload import UploadSource, read_upload
from covfuse.scans.workers import WORKERS_PER_JOB, map_ahead

FIRST_ALONE = 12
"""Slices with all the cores to themselves, so that results start at once."""
INT8_DOUBT = 0.01
"""A slice that int8 finds uncertain, or this near to it, is scored again in 32 bits."""
DENSE_LEVEL = 0.45
"""In anchored grey: about -450 HU."""


class Model:
    """Safe to call from several threads at once."""

    def __init__(
        self, network: Network, info: BundleInfo, location: BundleLocation, engine: Engine
    ) -> None:
        self.network, self.info, self.location, self.engine = network, info, location, engine
        self._alone = Parts(network, info, engine)

    @classmethod
    def open(cls, location: BundleLocation, engine: Engine | None = None) -> Model:
        """By default on CUDA where there is a GPU, else on OpenVINO. "torch" is the reference."""
        if engine == "cuda" and not has_cuda():
            raise ModelError("There is no GPU that torch can use. Choose the openvino engine.")
        engine = engine or ("cuda" if has_cuda() else "openvino")
        return cls(*load_bundle(location.folder), location, engine)

    @property
    def is_int8(self) -> bool:
        return bool(self._alone.int8_trunks)

    @property
    def version(self) -> str:
        return self.info.version

    def predict(self, source: SliceSource) -> Prediction:
        """Score one slice: a path, a PIL image or an array."""
        return next(self.predict_slices([read_slice(source)]))

    def predict_slices(
        self, scans: Iterable[Slice], chest_turns: int | None = None
    ) -> Iterator[Prediction]:
        """Score slices in order, as they are asked for. A long run is scored a few ahead.

        `chest_turns` skips the gate, for slices of a chest that so many quarter turns set upright.
        """
        remaining = iter(scans)
        first = islice(remaining, FIRST_ALONE if self.engine == "openvino" else None)
        yield from (self._predict(self._alone, chest_turns, scan) for scan in first)
        if following := list(islice(remaining, 1)):
            score = partial(self._predict, self._side_by_side, chest_turns)
            yield from map_ahead(score, chain(following, remaining), WORKERS_PER_JOB)

    def predict_series(
        self,
        source: UploadSource,
        spacing_mm: Sequence[float] | None = None,
        *,
        pictures: Pictures = "auto",
    ) -> UploadPrediction:
        """Score each series in a folder, archive, volume or list of files, or a 3-D array.

        An array is (slices, rows, columns) from the head down, with `spacing_mm` in the same order.
        """
        upload = read_upload(source, spacing_mm=spacing_mm, pictures=pictures)
        results = (score_series(self, series) for series in upload.series)
        return UploadPrediction(results, upload.skipped)

    @cached_property
    def _side_by_side(self) -> Parts:
        """One slice can't keep the cores busy, since much of its time is Python's."""
        return Parts(self.network, self.info, self.engine, WORKERS_PER_JOB)

    def _predict(self, parts: Parts, chest_turns: int | None, scan: Slice) -> Prediction:
        shape = scan.pixels.shape
        if scan.ruled_out:
            refusal = Refusal.NOT_AXIAL_CHEST_CT
            return Prediction("refused", shape, refusal=refusal, refusal_detail=scan.ruled_out)
        info, gate = self.info, self.network.gate
        crop = prepare(
            scan, parts.find_lungs, gate, info.architecture, info.preprocessing, chest_turns
        )
        if isinstance(crop, Refusal):
            return Prediction("refused", shape, refusal=crop)
        prediction = self._score(crop, shape, parts.trunks | parts.int8_trunks)
        if self.is_int8 and self._is_close_call(prediction):
            return self._score(crop, shape, parts.trunks)
        return prediction

    def _is_close_call(self, prediction: Prediction) -> bool:
        """There the probability is steep, and rounding could move it far or tip the verdict."""
        band = self.info.thresholds
        return band.low - INT8_DOUBT <= (prediction.p_covid or 0) <= band.high + INT8_DOUBT

    def _score(self, crop: Crop, shape: tuple[int, int], trunks: dict[str, Run]) -> Prediction:
        activations = {name: run(crop.image)[0] for name, run in trunks.items()}
        explained = explain(self.network, activations, crop.lung)
        p_covid = float(self.info.calibration.p_covid(explained.logit))
        opacity, other_share = None, 0.0
        if self.info.architecture.kind == "evidence":
            evidence = np.mean(list(activations.values()), axis=0)
            opacity = evidence[OPACITY].copy()
            other_share = other_opacity_share(crop, opacity, evidence[TYPICAL])
        right_lung, left_lung = lung_areas(crop, opacity, shape[0] * shape[1])
        lung = (crop.lung * 255).round().astype(np.uint8)
        prediction = Prediction(
            self.info.thresholds.verdict(p_covid),
            shape,
            p_covid,
            backbone_p_covid=explained.backbone_p_covid,
            right_lung=right_lung,
            left_lung=left_lung,
            quarter_turns=crop.quarter_turns,
            heat=Heat(explained.maps, lung, crop.to_input, opacity),
            other_opacity_share=other_share,
        )
        if prediction.verdict == "non-COVID" and _is_largely_opaque(prediction, crop):
            return replace(prediction, verdict="uncertain")
        return prediction


def _is_largely_opaque(prediction: Prediction, crop: Crop) -> bool:
    """By the backbones or, since they underrate an even haze, by the lungs' own grey."""
    share = prediction.affected_share
    if share is None:  # a paper bundle, whose greys are not anchored
        return False
    is_dense = np.median(crop.image[crop.lung > 0.5]) > DENSE_LEVEL
    return bool(share > MOST_OPAQUE_TO_CLEAR or is_dense)
