"""Padding and gathering for batches of uneven length."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

PADDING = -100
"""Fills unused places. `transformers.Trainer` pads with the same value when it joins batches."""


def padded(rows: Sequence[Sequence[Any]], *item_shape: int, value: float = PADDING, length: int = 1) -> Tensor:
    """Stack rows of uneven length into a tensor of shape (rows, at least `length`, *item_shape), typed as `value`."""
    length = max(length, *map(len, rows)) if rows else length
    array = np.full((len(rows), length, *item_shape), value, np.float32 if isinstance(value, float) else np.int64)
    for index, row in enumerate(rows):
        if len(row):
            array[index, : len(row)] = row
    return torch.from_numpy(array)


def padded_tokens(input_ids: Sequence[Sequence[int]], pad_token_id: int | None, length: int = 1) -> dict[str, Tensor]:
    return {
        "input_ids": padded(input_ids, value=pad_token_id or 0, length=length),
        "attention_mask": padded([[1] * len(ids) for ids in input_ids], value=0, length=length),
    }


def padded_twice(rows: Sequence[Sequence[Sequence[int]]]) -> Tensor:
    """As `padded`, for rows whose items are of uneven length too."""
    width = max(len(item) for row in rows for item in row)
    return nn.utils.rnn.pad_sequence([padded(row, length=width) for row in rows], True, PADDING)


def unpadded(triples: Tensor) -> list[list[tuple[int, int, int]]]:
    """Undo `padded` for a tensor of shape (batch, items, 3)."""
    return [[(a, b, c) for a, b, c in row if a != PADDING] for row in triples.tolist()]


def select_rows(vectors: Tensor, index: Tensor) -> Tensor:
    """Pick from (batch, length, hidden) by an index of shape (batch, ...), giving (batch, ..., hidden)."""
    batch, length, hidden = vectors.shape
    offsets = torch.arange(batch, device=index.device)[:, None] * length
    # Unlike advanced indexing, index_select has a backward pass that repeats exactly on several CPU threads.
    picked = vectors.reshape(-1, hidden).index_select(0, (index.flatten(1) + offsets).flatten())
    return picked.view(*index.shape, hidden)


def reversed_rows(vectors: Tensor, mask: Tensor) -> Tensor:
    """Reverse each row of (batch, length, hidden) within its own length, so that padding stays at the end."""
    positions = torch.arange(mask.shape[1], device=mask.device)
    return select_rows(vectors, torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions))


def range_max(vectors: Tensor, start: Tensor, end: Tensor) -> Tensor:
    """Max-pool `vectors[b, start:end]` for index tensors of shape (batch, ...). An empty range gives zeros.

    Two overlapping blocks whose length is a power of two cover any range, so a range costs two look-ups.
    """
    length = vectors.shape[1]
    blocks = [vectors]  # blocks[k][:, i] is the maximum over i : i + 2**k
    while 2 ** len(blocks) <= length:
        blocks.append(torch.maximum(blocks[-1], blocks[-1].roll(-(2 ** (len(blocks) - 1)), dims=1)))
    table = torch.cat(blocks, dim=1)  # (batch, levels * length, hidden)
    level = torch.frexp((end - start).clamp(min=1).float()).exponent.long() - 1
    left = select_rows(table, level * length + start.clamp(0, length - 1))
    right = select_rows(table, level * length + (end - 2**level).clamp(0, length - 1))
    return torch.maximum(left, right) * (end > start)[..., None]
