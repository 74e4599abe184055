"""Choosing the device, and the precision to use on it."""

import torch

from sketchsmith.errors import SketchsmithError


def choose_device(name: str | None) -> torch.device:
    """CUDA, else MPS, else the CPU, unless one is named."""
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    present = [kind for kind, found in available.items() if found]
    try:
        device = torch.device(name or present[0])
        if device.type in present:
            return torch.empty(0, device=device).device
    except RuntimeError:
        pass
    raise SketchsmithError(f"The device '{name}' is not available here. Choose from: {', '.join(present)}.")


def working_dtype(device: torch.device, allow_bfloat16: bool) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if allow_bfloat16 and native else torch.float32
