"""Choose and apply the precision in which the backbone runs."""

import copy
from typing import TypeVar

import torch
from torch import nn

from .errors import UsageError

PRECISIONS = ("auto", "fp32", "bf16")

ModuleT = TypeVar("ModuleT", bound=nn.Module)


def check_precision(precision: str) -> None:
    if precision not in PRECISIONS:
        raise UsageError(f"precision must be one of {', '.join(PRECISIONS)}, not {precision!r}")


def resolve_precision(precision: str, device: torch.device) -> str:
    """Turn "auto" into bf16 where the hardware computes in it, and into fp32 where it would be emulated."""
    check_precision(precision)
    if precision != "auto":
        return precision
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
    return "bf16" if native else "fp32"


def with_bf16_weights(model: ModuleT, part: nn.Module) -> ModuleT:
    """Return a copy of `model` in which the linear layers of `part` are bf16, so that autocast need not cast them.

    All other weights are shared, and `model` stays as it is: saving it later loses nothing.
    """
    copies = {id(weights): weights for weights in model.parameters()}
    for module in part.modules():
        if isinstance(module, nn.Linear):
            for weights in module.parameters():
                copies[id(weights)] = nn.Parameter(weights.detach().bfloat16(), requires_grad=False)
    return copy.deepcopy(model, copies)
