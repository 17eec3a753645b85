"""The loaded model: what `covfuse.load()` returns."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np
import torch

from covfuse.model import series
from covfuse.model.backbones import OPACITY
from covfuse.model.bundle import load_bundle
from covfuse.model.cpu import has_int8
from covfuse.model.engine import Run, on_openvino, on_torch
from covfuse.model.gradcam import explain
from covfuse.model.info import BundleInfo
from covfuse.model.int8 import in_int8
from covfuse.model.locate import BundleLocation
from covfuse.model.lung_areas import lung_areas
from covfuse.model.lungs import VIEW_SHAPE
from covfuse.model.network import Network
from covfuse.model.prediction import Heat, Prediction, Refusal
from covfuse.model.preprocess import Crop, prepare
from covfuse.scans.read import SliceSource, read_slice
from covfuse.scans.slice import Slice
from covfuse.scans.upload import UploadSource

Engine = Literal["openvino", "torch", "cuda"]

INT8_DOUBT = 0.015
"""A slice that int8 puts this near a threshold is scored again in 32 bits."""


class Model:
    """Safe to call from several threads at once."""

    def __init__(
        self, network: Network, info: BundleInfo, location: BundleLocation, engine: Engine
    ) -> None:
        self.network, self.info, self.location, self.engine = network, info, location, engine
        # The lung finder stays in 32 bits: an outline that moves by a pixel moves the whole crop.
        self._find_lungs = self._start("lungs", network.lung_finder, VIEW_SHAPE)
        shape, ceilings = info.architecture.input_shape, info.int8_ceilings
        trunks = {name: backbone.trunk for name, backbone in network.backbones.items()}
        self._trunks = {name: self._start(name, trunk, shape) for name, trunk in trunks.items()}
        self._int8_trunks = {
            name: self._start(name, in_int8(trunks[name], ceilings[name]), shape)
            for name in (ceilings if engine == "openvino" and has_int8() else ())
        }

    @classmethod
    def open(cls, location: BundleLocation, engine: Engine | None = None) -> Model:
        """By default on CUDA where there is a GPU, else on OpenVINO. "torch" is the reference."""
        engine = engine or ("cuda" if torch.cuda.is_available() else "openvino")
        return cls(*load_bundle(location.folder), location, engine)

    @property
    def is_int8(self) -> bool:
        return bool(self._int8_trunks)

    @property
    def version(self) -> str:
        """Changes with the weights, the calibration and the thresholds."""
        info = self.info
        settings = f"{info.weights_sha256} {info.calibration} {info.thresholds}"
        return f"{info.name}-{hashlib.sha256(settings.encode()).hexdigest()[:8]}"

    def predict(self, source: SliceSource) -> Prediction:
        """Score one slice: a path, a PIL image or an array."""
        return next(self.predict_slices([read_slice(source)]))

    def predict_slices(self, scans: Iterable[Slice]) -> Iterator[Prediction]:
        """Score slices one by one, as they are asked for."""
        return (self._predict(scan) for scan in scans)

    def predict_series(self, source: UploadSource) -> series.UploadPrediction:
        """Score each series in a folder, archive, volume or list of files."""
        return series.predict_series(self, source)

    def _predict(self, scan: Slice) -> Prediction:
        shape = scan.pixels.shape
        if scan.ruled_out:
            refusal = Refusal.NOT_AXIAL_CHEST_CT
            return Prediction("refused", shape, refusal=refusal, refusal_detail=scan.ruled_out)
        crop = prepare(scan, self._find_lungs, self.network.gate, self.info.architecture)
        if isinstance(crop, Refusal):
            return Prediction("refused", shape, refusal=crop)
        prediction = self._score(crop, shape, self._trunks | self._int8_trunks)
        if self.is_int8 and self._is_close_call(prediction):
            return self._score(crop, shape, self._trunks)
        return prediction

    def _is_close_call(self, prediction: Prediction) -> bool:
        """Whether rounding may have tipped the verdict, which must not depend on the machine."""
        verdict, p_covid = self.info.thresholds.verdict, prediction.p_covid or 0
        return verdict(p_covid - INT8_DOUBT) != verdict(p_covid + INT8_DOUBT)

    def _score(self, crop: Crop, shape: tuple[int, int], trunks: dict[str, Run]) -> Prediction:
        activations = {name: run(crop.image)[0] for name, run in trunks.items()}
        explained = explain(self.network, activations, crop.lung)
        p_covid = float(self.info.calibration.p_covid(explained.logit))
        opacity = None
        if self.info.architecture.kind == "evidence":
            opacity = np.mean([each[OPACITY] for each in activations.values()], axis=0)
        right_lung, left_lung = lung_areas(crop, opacity, shape[0] * shape[1])
        shown = (np.clip(crop.lung * 4 - 1, 0, 1) * 255).astype(np.uint8)
        return Prediction(
            self.info.thresholds.verdict(p_covid),
            shape,
            p_covid,
            backbone_p_covid=explained.backbone_p_covid,
            right_lung=right_lung,
            left_lung=left_lung,
            quarter_turns=crop.quarter_turns,
            heat=Heat(explained.maps, shown, crop.to_input),
        )

    def _start(self, name: str, module: torch.nn.Module, shape: tuple[int, int]) -> Run:
        if self.engine != "openvino":
            device = "cuda" if self.engine == "cuda" else "cpu"
            return on_torch(module.to(device).to(memory_format=torch.channels_last))
        return on_openvino(module, shape, f"{name} {self.info.weights_sha256}")
