"""The CPU engine: torch modules converted to OpenVINO graphs, which are cached."""

import contextlib
import hashlib
import os
import tempfile
import warnings
import zipfile
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from types import ModuleType
from typing import Any

import numpy as np
import torch
from platformdirs import user_cache_path
from torch import nn

from covfuse.files import atomic_write
from covfuse.model.engines.on_torch import Run

_PARTS = ("graph.xml", "graph.bin")


def on_openvino(module: nn.Module, shape: tuple[int, int], identity: str, streams: int = 1) -> Run:
    """The module compiled for this CPU. Converting it takes seconds, so `identity` caches it."""
    graph = _graph(module, shape, identity)
    # Left alone, some CPUs would compute in 16 bits, and answer differently from others.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
    settings["NUM_STREAMS"] = str(streams)
    compiled = _core().compile_model(graph, "CPU", settings)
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


@cache
def _core() -> Any:
    """One for the life of the process.

    The CPU plugin gives its thread a stack for signals, and frees it when the last core goes. If
    another thread dropped that core, the next signal, even Ctrl-C, would crash the process.
    """
    return import_openvino().Core()


def _graph(module: nn.Module, shape: tuple[int, int], identity: str) -> Any:
    """The cache is a ZIP for its checksums: damaged weights would give wrong answers in silence."""
    openvino = import_openvino()
    made_from = f"{identity} {shape} {module} {openvino.__version__}"
    name = hashlib.sha256(made_from.encode()).hexdigest()[:32]
    cached = user_cache_path("covfuse") / f"{name}.zip"
    try:
        with zipfile.ZipFile(cached) as archive:
            parts = [archive.read(part) for part in _PARTS]
    except Exception:  # Missing or damaged. What zipfile raises depends on the byte that was hit.
        graph = _converted(module, shape)
        try:
            parts = _serialised(graph)
        except (OSError, RuntimeError):  # No room even for a temporary file.
            return graph
        _keep(parts, cached)
    # The first run reads the saved form too, so that it computes exactly as later ones do.
    return _core().read_model(*parts)


def _converted(module: nn.Module, shape: tuple[int, int]) -> Any:
    example = torch.zeros(1, 1, *shape)
    with warnings.catch_warnings():  # torch deprecates the tracing that OpenVINO uses
        warnings.simplefilter("ignore", FutureWarning)
        return import_openvino().convert_model(
            module, example_input=example, input=list(example.shape)
        )


def _serialised(graph: Any) -> list[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        import_openvino().save_model(graph, Path(folder, _PARTS[0]), compress_to_fp16=False)
        return [Path(folder, part).read_bytes() for part in _PARTS]


def _keep(parts: list[bytes], cached: Path) -> None:
    """A cache that can't be written costs only time."""
    with contextlib.suppress(OSError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(cached) as draft, zipfile.ZipFile(draft, "w") as archive:
            for name, data in zip(_PARTS, parts, strict=True):
                archive.writestr(name, data)
