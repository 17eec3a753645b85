"""The device, the precision and the processes that a run has."""

import shutil
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import gather_object

from covfuse.model.engines.hardware import has_bfloat16, has_cuda

LONGEST_WAIT = timedelta(days=2)
"""Others wait while one process works alone, and NCCL's own limit is ten minutes."""
PRECISIONS = {"no": "float32", "bf16": "bfloat16", "fp16": "float16"}

Item = TypeVar("Item")
Result = TypeVar("Result")


def processes() -> PartialState:
    """The first call joins the processes that `accelerate launch` started."""
    return PartialState(cpu=not has_cuda(), timeout=LONGEST_WAIT)


def mixed_precision() -> str:
    """In Accelerate's words. Only native bfloat16 is used: a T4 emulates it, slowly."""
    if processes().device.type != "cuda":
        return "bf16" if has_bfloat16() else "no"
    return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"


def describe_hardware() -> str:
    state = processes()
    device = torch.cuda.get_device_name(state.device) if state.device.type == "cuda" else "the CPU"
    shared = f", in {state.num_processes} processes" * (state.num_processes > 1)
    said = f"Training on {device}, in {PRECISIONS[mixed_precision()]}{shared}."
    if torch.version.cuda is None and shutil.which("nvidia-smi"):
        said += " There is an NVIDIA GPU, but this torch has no CUDA: see docs/deployment.md."
    return said


def spread(work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]) -> list[Result]:
    """`work(items)`, with each process taking a share. All of them get every result, in order."""
    state = processes()
    mine = range(state.process_index, len(items), state.num_processes)
    done = zip(mine, work([items[index] for index in mine]), strict=True)
    results = dict(gather_object(list(done)))
    return [results[index] for index in range(len(items))]
