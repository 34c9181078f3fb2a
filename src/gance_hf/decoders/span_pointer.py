"""Mark the first and last words of spans, as both taggers of the cascade do."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from ..configuration_gance import GanceConfig
from ..layers.classifier import SparseClassifier, flag_loss
from ..layers.indexing import PADDING, select_rows
from ..layers.recurrent import BiRnn

type PointedSpan = tuple[int, int, int, int]
"""Row, first word, end word (exclusive) and kind."""

FLAG_THRESHOLD = 0.3


class SpanPointer(nn.Module):
    """Section 3.3 of the cascade paper: a recurrent layer, then one MLP for starts and one for ends, of each kind."""

    def __init__(self, config: GanceConfig, kinds: int) -> None:
        super().__init__()
        hidden = config.hidden_size
        self.recurrent = BiRnn(hidden, hidden, config.recurrent_unit)
        self.dropout = nn.Dropout(config.dropout)
        self.starts, self.ends = (
            nn.Sequential(nn.Linear(hidden, hidden), nn.GELU(), SparseClassifier(hidden, kinds)) for _ in range(2)
        )

    def forward(self, words: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Return logits of shape (rows, words, kinds, 2), and the word vectors that they were read from."""
        states = words + self.recurrent(words, mask)
        features = self.dropout(states)
        return torch.stack([self.starts(features), self.ends(features)], dim=3).float(), states


def pointer_loss(
    logits: Tensor, mask: Tensor, spans: Iterable[PointedSpan], undecided: Iterable[PointedSpan]
) -> Tensor:
    """Binary cross-entropy over every flag, but those that only `undecided` spans would raise."""
    return flag_loss(logits, mask[:, :, None, None], _flags(spans, logits), _flags(undecided, logits))


def _flags(spans: Iterable[PointedSpan], logits: Tensor) -> Tensor:
    flags = torch.zeros(logits.shape, dtype=torch.bool)
    for row, start, end, kind in spans:
        flags[row, start, kind, 0] = flags[row, end - 1, kind, 1] = True
    return flags.to(logits.device)


def pointed_spans(logits: Tensor, mask: Tensor) -> dict[PointedSpan, float]:
    """Let each start take the nearest end, and return those spans with their scores."""
    starts, ends = ((logits.sigmoid() >= FLAG_THRESHOLD) & mask[:, :, None, None]).unbind(3)
    length = mask.shape[1]
    positions = torch.arange(length, device=logits.device)[:, None]
    nearest_end = torch.where(ends, positions, length).flip(1).cummin(1).values.flip(1)
    row, start, kind = (starts & (nearest_end < length)).nonzero(as_tuple=True)
    last = nearest_end[row, start, kind]
    return _listed([row, start, last + 1, kind], _both(logits[row, start, kind, 0], logits[row, last, kind, 1]))


def given_spans(logits: Tensor, entities: Tensor, least: float = 0.0) -> dict[PointedSpan, float]:
    """Return the spans of `entities`, padded to (rows, entities, 3), under each kind that scores at least `least`."""
    start, last = entities[..., 0].clamp(min=0), (entities[..., 1] - 1).clamp(min=0)
    scores = _both(select_rows(logits[..., 0], start), select_rows(logits[..., 1], last))  # (rows, entities, kinds)
    row, entity, kind = ((scores >= least) & (entities[..., :1] != PADDING)).nonzero(as_tuple=True)
    return _listed([row, start[row, entity], last[row, entity] + 1, kind], scores[row, entity, kind])


def _listed(columns: list[Tensor], scores: Tensor) -> dict[PointedSpan, float]:
    return dict(zip(map(tuple, torch.stack(columns, dim=1).tolist()), scores.tolist(), strict=True))


def _both(start: Tensor, end: Tensor) -> Tensor:
    """A span's score is the geometric mean of its two flags' probabilities, since they are far from independent."""
    return (start.sigmoid() * end.sigmoid()).sqrt()
