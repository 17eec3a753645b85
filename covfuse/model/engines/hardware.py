"""What this machine computes natively. Emulated number formats are slow or inexact."""

import logging
from functools import cache

import torch

logger = logging.getLogger(__name__)


@cache
def has_cuda() -> bool:
    """torch also calls a card available that its build has no kernels for, so one is tried."""
    if not torch.cuda.is_available():
        return False
    try:
        ones = torch.ones(1, 1, 4, 4, device="cuda")
        torch.nn.functional.conv2d(ones, ones).relu().cpu()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        logger.warning("This build of torch can't use the GPU (%s). Using the CPU.", cause)
        return False
    return True


def has_int8() -> bool:
    """VNNI sums 8-bit products in 32 bits. Without it they saturate at 16."""
    return _cpu_has("avx512_vnni", "avx_vnni")


def has_bfloat16() -> bool:
    return _cpu_has("avx512_bf16", "amx_bf16")


def _cpu_has(*features: str) -> bool:
    if not hasattr(torch.cpu, "get_capabilities"):  # older torch can't tell
        return False
    return any(torch.cpu.get_capabilities().get(each) for each in features)
