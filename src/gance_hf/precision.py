"""Choose the hardware and precision in which pretrained models run."""

import torch
from accelerate.utils import parse_flag_from_env

from .errors import UsageError
from .layers.int8 import has_int8_kernels

TRAINING_PRECISIONS = ("auto", "fp32", "bf16")
PRECISIONS = (*TRAINING_PRECISIONS, "int8")
_FIRST_GPU_WITH_BF16 = (8, 0)


def may_use_accelerator() -> bool:
    """Whether there is a GPU or the like, and `accelerate launch --cpu` has not ruled it out."""
    return torch.accelerator.is_available() and not parse_flag_from_env("ACCELERATE_USE_CPU")


def check_precision(precision: str, known: tuple[str, ...] = PRECISIONS) -> None:
    if precision not in known:
        raise UsageError(f"precision must be one of {', '.join(known)}, not {precision!r}")


def resolve_precision(precision: str, device: torch.device, int8_is_safe: bool = False) -> str:
    """Turn "auto" into the fastest precision that the hardware computes in, rather than emulates."""
    check_precision(precision)
    if precision == "int8" and not has_int8_kernels(device):
        raise UsageError(f"int8 needs an x86 CPU with AVX2, and the device is this machine's {device}; use auto")
    if precision != "auto":
        return precision
    if device.type == "cuda":
        return "bf16" if torch.cuda.get_device_capability(device) >= _FIRST_GPU_WITH_BF16 else "fp32"
    capabilities = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    if int8_is_safe and has_int8_kernels(device):
        return "int8"
    return "bf16" if capabilities.get("avx512_bf16") or capabilities.get("amx_bf16") else "fp32"
