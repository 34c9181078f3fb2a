"""Choose among torch's attention kernels."""

from typing import Any

from torch.nn.attention import SDPBackend, sdpa_kernel

_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH, SDPBackend.OVERRIDEABLE]


def attention_for_any_length() -> Any:
    """Leave out cuDNN's kernel, which is built anew for each shape. Hardly two batches of text share one."""
    return sdpa_kernel(_KERNELS)
