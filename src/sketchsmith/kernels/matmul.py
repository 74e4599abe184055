"""Matrix products in float32, on whichever of torch's libraries suits the processor."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache

import torch
from torch import Tensor


def matmul(first: Tensor, second: Tensor) -> Tensor:
    """As `torch.matmul`."""
    with fastest_library():
        return first @ second


def fastest_library() -> AbstractContextManager[None]:
    return _through_onednn() if _onednn_is_exact() else nullcontext()


@contextmanager
def _through_onednn() -> Iterator[None]:
    """Allowing bfloat16 is torch's only switch to oneDNN from MKL, which leaves AVX-512 unused on AMD."""
    settings = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    before, settings.fp32_precision = settings.fp32_precision, "bf16"
    try:
        yield
    finally:
        settings.fp32_precision = before


@cache
def _onednn_is_exact() -> bool:
    """oneDNN takes up that allowance only on processors with matrix units. Those keep MKL."""
    if not torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported():
        return False
    # bfloat16 would round this to 1.
    numbers = torch.full((4, 256, 256), 1 + 2**-12)
    with _through_onednn():
        return torch.equal(numbers @ torch.eye(256).repeat(4, 1, 1), numbers)
