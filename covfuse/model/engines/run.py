"""Engines run the heavy, gradient-free parts of a network: one image in, arrays out."""

import contextlib
import hashlib
import os
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue
from types import ModuleType
from typing import Any

import numpy as np
import torch
from platformdirs import user_cache_path
from torch import nn

Run = Callable[[np.ndarray], tuple[np.ndarray, ...]]
"""Takes a (rows, columns) float32 image. Gives the module's outputs without the batch axis."""


def on_torch(module: nn.Module) -> Run:
    """The reference engine, on whichever device the module is."""
    device = next(module.parameters()).device

    def run(image: np.ndarray) -> tuple[np.ndarray, ...]:
        with torch.inference_mode():
            outputs = module(torch.from_numpy(image)[None, None].to(device))
        several = outputs if isinstance(outputs, tuple) else (outputs,)
        return tuple(each[0].cpu().numpy() for each in several)

    return run


def on_openvino(module: nn.Module, shape: tuple[int, int], identity: str, streams: int = 1) -> Run:
    """The module compiled for this CPU. Converting it takes seconds, so `identity` caches it."""
    openvino = import_openvino()
    made_from = f"{identity} {shape} {module} {openvino.__version__}"
    cached = (
        user_cache_path("covfuse") / f"{hashlib.sha256(made_from.encode()).hexdigest()[:32]}.xml"
    )
    core = openvino.Core()
    try:
        graph = core.read_model(cached)
    except RuntimeError:
        example = torch.zeros(1, 1, *shape)
        with warnings.catch_warnings():  # torch deprecates the tracing that OpenVINO uses
            warnings.simplefilter("ignore", FutureWarning)
            graph = openvino.convert_model(module, example_input=example, input=list(example.shape))
        _keep(graph, cached)
    # Left alone, some CPUs would compute in 16 bits, and answer differently from others.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
    compiled = core.compile_model(graph, "CPU", settings | {"NUM_STREAMS": str(streams)})
    idle: SimpleQueue[Any] = SimpleQueue()
    for _ in range(streams):
        idle.put(compiled.create_infer_request())

    def run(image: np.ndarray) -> tuple[np.ndarray, ...]:
        request = idle.get()
        try:
            return tuple(each[0] for each in request.infer(image[None, None]).to_tuple())
        finally:
            idle.put(request)

    return run


def import_openvino() -> ModuleType:
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # read on import
    import openvino

    return openvino


def _keep(graph: Any, cached: Path) -> None:
    """Another process never sees half a file. A cache that can't be written costs only time."""
    with contextlib.suppress(OSError, RuntimeError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cached.parent) as folder:
            draft = Path(folder) / cached.name
            import_openvino().save_model(graph, draft, compress_to_fp16=False)
            for suffix in (".bin", ".xml"):
                draft.with_suffix(suffix).replace(cached.with_suffix(suffix))
