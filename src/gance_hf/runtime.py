"""Make a model fast for inference, without touching the model itself."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, cast

import torch
from accelerate.utils import extract_model_from_parallel
from torch import nn

from .encoders.backbones import describes_transformer
from .layers.int8 import quantise
from .layers.kernels import attention_for_any_length
from .layers.packing import is_packed, pack_if_possible
from .subwords import Subwords

_BATCH_TOKENS, _ACCELERATOR_BATCH_TOKENS = 1024, 16384
_LENGTH_STEP = 4


class Runtime:
    """Holds as `model` a copy of a model, in which the pretrained part `backbone_path` runs in `precision`.

    The copy shares all weights that it leaves as they are, and saving the original later loses nothing.
    """

    def __init__(self, model: nn.Module, backbone_path: str | None, precision: str, subwords: Subwords) -> None:
        self.precision = precision
        self.device = next(model.parameters()).device
        self.model: Any = _plain_copy(model).eval()
        backbone = self.model.get_submodule(backbone_path) if backbone_path else None
        transformer = backbone if backbone is not None and describes_transformer(backbone.config) else None
        _cast(self.model, in_bf16=transformer if precision == "bf16" else None)
        if transformer is not None:
            if precision == "int8":
                quantise(transformer, torch.tensor(subwords.probe()))
            pack_if_possible(transformer)
        self.is_packed = is_packed(backbone)

    def batches(self, lengths: Sequence[int], limit: int) -> Iterator[tuple[list[int], int]]:
        """Yield the rows to batch and their padded length, for rows of at most `limit` sub-tokens."""
        budget = _BATCH_TOKENS if self.device.type == "cpu" else _ACCELERATOR_BATCH_TOKENS
        return _sorted_batches(lengths, budget) if self.is_packed else _batches_of_one_length(lengths, limit, budget)

    @torch.inference_mode()
    @attention_for_any_length()
    def __call__(self, **inputs: Any) -> Any:
        placed = {key: value.to(self.device) if torch.is_tensor(value) else value for key, value in inputs.items()}
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.precision == "bf16"):
            return self.model(**placed)


def _plain_copy(model: nn.Module) -> nn.Module:
    """Return it uncompiled, and without the autocast that a Trainer leaves on a model."""
    copied = copy.deepcopy(model, {id(weights): weights for weights in model.parameters()})
    return cast(nn.Module, extract_model_from_parallel(copied, keep_fp32_wrapper=False, keep_torch_compile=False))


def _cast(model: nn.Module, in_bf16: nn.Module | None) -> None:
    """Put all in fp32 but the linear layers of the part `in_bf16`, which autocast would cast for every batch."""
    narrow = set() if in_bf16 is None else {module for module in in_bf16.modules() if isinstance(module, nn.Linear)}
    for module in model.modules():
        dtype = torch.bfloat16 if module in narrow else torch.float32
        for name, weights in list(module.named_parameters(recurse=False)):
            if weights.dtype != dtype:
                setattr(module, name, nn.Parameter(weights.detach().to(dtype), requires_grad=False))


def _sorted_batches(lengths: Sequence[int], budget: int) -> Iterator[tuple[list[int], int]]:
    rows = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(rows):
        length = lengths[rows[start]]
        size = max(1, budget // length)
        yield rows[start : start + size], length
        start += size


def _batches_of_one_length(lengths: Sequence[int], limit: int, budget: int) -> Iterator[tuple[list[int], int]]:
    """The padded length depends on a row alone, and so does its rounding."""
    by_length = defaultdict(list)
    for row, length in enumerate(lengths):
        by_length[min(length + -length % _LENGTH_STEP, limit)].append(row)
    for length, rows in by_length.items():
        size = max(1, budget // length)
        for start in range(0, len(rows), size):
            yield rows[start : start + size], length
