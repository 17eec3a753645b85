"""A network's heavy parts, started on one engine."""

from typing import Literal

import torch

from covfuse.model.bundle.schema import BundleInfo
from covfuse.model.engines.hardware import has_int8
from covfuse.model.engines.int8 import in_int8
from covfuse.model.engines.on_openvino import on_openvino
from covfuse.model.engines.on_torch import Run, on_torch
from covfuse.model.network.lung_finder import VIEW_SHAPE
from covfuse.model.network.network import Network

Engine = Literal["openvino", "torch", "cuda"]


class Parts:
    """On OpenVINO, the cores are divided among `streams` slices at once."""

    def __init__(
        self, network: Network, info: BundleInfo, engine: Engine, streams: int = 1
    ) -> None:
        def start(name: str, module: torch.nn.Module, shape: tuple[int, int]) -> Run:
            if engine == "openvino":
                return on_openvino(module, shape, f"{name} {info.weights_sha256}", streams)
            device = "cuda" if engine == "cuda" else "cpu"
            return on_torch(module.to(device).to(memory_format=torch.channels_last))

        # The lung finder stays in 32 bits: an outline that moves by a pixel moves the whole crop.
        self.find_lungs = start("lungs", network.lung_finder, VIEW_SHAPE)
        shape, ceilings = info.architecture.input_shape, info.int8_ceilings
        trunks = {name: backbone.trunk for name, backbone in network.backbones.items()}
        self.trunks = {name: start(name, trunk, shape) for name, trunk in trunks.items()}
        self.int8_trunks = {
            name: start(name, in_int8(trunks[name], ceilings[name]), shape)
            for name in (ceilings if engine == "openvino" and has_int8() else ())
        }
