"""Attention for a grid of entity pairs, of shape (batch, head entity, tail entity, hidden)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

_HEADS = 4
_BEFORE, _BETWEEN, _AFTER, _IN_HEAD, _IN_TAIL, _PADDING = range(6)


class WordAttention(nn.Module):
    """Each pair attends to its window's words, with a learned bias for where a word lies relative to the pair."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.query = nn.Linear(hidden, hidden)
        self.key_value = nn.Linear(hidden, 2 * hidden)
        self.region_bias = nn.Embedding(_PADDING, _HEADS)
        self.output = nn.Linear(hidden, hidden)

    def forward(self, pairs: Tensor, words: Tensor, word_mask: Tensor, start: Tensor, end: Tensor) -> Tensor:
        query = self.query(pairs).flatten(1, 2).unflatten(2, (_HEADS, -1)).transpose(1, 2)  # (batch, heads, pairs, d)
        key, value = self.key_value(words).unflatten(2, (2, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        biases = nn.functional.pad(self.region_bias.weight, (0, 0, 0, 1), value=-torch.inf)
        bias = nn.functional.embedding(_regions(word_mask, start, end).flatten(1, 2), biases).permute(0, 3, 1, 2)
        attended = scaled_dot_product_attention(query, key, value, bias)
        return self.output(attended.transpose(1, 2).reshape(pairs.shape))


def _regions(word_mask: Tensor, start: Tensor, end: Tensor) -> Tensor:
    position = torch.arange(word_mask.shape[1], device=start.device)
    reached, passed = position >= start[..., None], position >= end[..., None]  # (batch, entities, words)
    inside = reached & ~passed
    regions = passed[:, :, None].int() + passed[:, None].int()  # before, between or after: entities passed so far
    regions.masked_fill_(inside[:, :, None], _IN_HEAD).masked_fill_(inside[:, None], _IN_TAIL)
    return regions.masked_fill_(~word_mask[:, None, None], _PADDING)  # (batch, entities, entities, words)


class SharedEntityAttention(nn.Module):
    """Each pair attends to the pairs that share an entity with it.

    For the pair (i, j), the four heads see (i, k), (k, i), (j, k) and (k, j). Each is attention along the rows of the
    grid, once its queries or keys are transposed.
    """

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.query_key_value = nn.Linear(hidden, 3 * hidden)
        self.output = nn.Linear(hidden, hidden)

    def forward(self, pairs: Tensor, entity_mask: Tensor) -> Tensor:
        query, key, value = self.query_key_value(pairs).unflatten(3, (3, _HEADS, -1)).unbind(3)
        attended = []
        for head in range(_HEADS):
            by_tail, incoming = divmod(head, 2)
            rows = scaled_dot_product_attention(
                _oriented(query[:, :, :, head], by_tail),
                _oriented(key[:, :, :, head], incoming),
                _oriented(value[:, :, :, head], incoming),
                entity_mask[:, None, None],
            )
            attended.append(_oriented(rows, by_tail))
        return self.output(torch.cat(attended, dim=3))


def _oriented(grid: Tensor, transposed: int) -> Tensor:
    return grid.transpose(1, 2) if transposed else grid
