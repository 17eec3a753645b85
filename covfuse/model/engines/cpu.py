"""Which narrow number formats this CPU computes in natively. Emulated, they are slow or inexact."""

import torch


def has_int8() -> bool:
    """VNNI sums 8-bit products in 32 bits. Without it they saturate at 16."""
    return _has_any("avx512_vnni", "avx_vnni")


def has_bfloat16() -> bool:
    return _has_any("avx512_bf16", "amx_bf16")


def _has_any(*features: str) -> bool:
    if not hasattr(torch.cpu, "get_capabilities"):  # older torch can't tell
        return False
    return any(torch.cpu.get_capabilities().get(each) for each in features)
