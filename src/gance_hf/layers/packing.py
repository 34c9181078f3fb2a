"""Run a transformer without padding: a batch's windows lie end to end in one row, and each attends to itself."""

from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, PreTrainedModel

_PACKED = "gance_packed"
_LENGTH_BITS = 5
_PACKABLE = ("bert", "camembert", "distilbert", "electra", "modernbert", "roberta", "xlm-roberta")
"""Families whose tokens meet only in attention, and learn their places from `position_ids` alone."""


def pack_if_possible(model: PreTrainedModel) -> None:
    """From now on, have `model_inputs` leave out the padding for this model, if its family allows that."""
    if model.config.model_type in _PACKABLE and not getattr(model.config, "is_decoder", False):
        model.set_attn_implementation(_PACKED)


def is_packed(model: PreTrainedModel | None) -> bool:
    return model is not None and model.config._attn_implementation == _PACKED


def model_inputs(
    model: PreTrainedModel, input_ids: Tensor, attention_mask: Tensor, positions: Tensor
) -> tuple[dict[str, Any], Tensor]:
    """Return a model's arguments for a padded batch, and where each row's `positions` lie in the rows it reads."""
    if not is_packed(model):
        return {"input_ids": input_ids, "attention_mask": attention_mask}, positions
    lengths = attention_mask.sum(1)
    rows, places = attention_mask.nonzero(as_tuple=True)
    first_position = getattr(model.base_model.embeddings, "padding_idx", -1) + 1  # RoBERTa counts from its pad token
    filler = _filler(len(rows))
    rows, places = (nn.functional.pad(index, (0, filler)) for index in (rows, places))
    inputs = {
        "input_ids": input_ids[rows, places][None],
        "position_ids": first_position + places[None],
        "runs": [(len(list(run)), length) for length, run in groupby([*lengths.tolist(), filler]) if length],
    }
    return inputs, (positions + (lengths.cumsum(0) - lengths)[:, None]).view(1, -1)


def _filler(tokens: int) -> int:
    """Round a row up to one of few lengths. oneDNN caches a kernel for each, and hundreds of those fragment memory."""
    step = 1 << max(0, tokens.bit_length() - _LENGTH_BITS)
    return -tokens % step


def _packed_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    runs: list[tuple[int, int]],
    scaling: float,
    sliding_window: int | None = None,
    **unused: Any,
) -> tuple[Tensor, None]:
    """Attend within each window. `runs` has the count and length of each stretch of equally long windows."""
    sizes = [count * length for count, length in runs]
    stretches = (part[0].split(sizes, dim=1) for part in (query, key, value))  # (heads, tokens, width) each
    attended = []
    for (count, length), *parts in zip(runs, *stretches, strict=True):
        near = None
        if sliding_window is not None and length > sliding_window:
            places = torch.arange(length, device=query.device)
            near = (places[:, None] - places).abs() < sliding_window
        queries, keys, values = (part.unflatten(1, (count, length)).transpose(0, 1) for part in parts)
        windows = nn.functional.scaled_dot_product_attention(queries, keys, values, near, scale=scaling)
        attended.append(windows.transpose(1, 2).flatten(0, 1))
    return torch.cat(attended)[None], None  # (1, tokens, heads, width)


AttentionInterface.register(_PACKED, _packed_attention)
