"""Mark the first and last words of spans, as both taggers of the cascade do."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from ..configuration_gance import GanceConfig
from ..layers.classifier import SparseClassifier
from ..layers.recurrent import BiRnn

Span = tuple[int, int, int, int]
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


def pointer_loss(logits: Tensor, mask: Tensor, spans: Iterable[Span], undecided: Iterable[Span]) -> Tensor:
    """Binary cross-entropy over every flag, but those that only `undecided` spans would raise."""
    raised = _flags(spans, logits)
    counts = mask[:, :, None, None] & (raised | ~_flags(undecided, logits))
    return binary_cross_entropy_with_logits(logits, raised.float(), counts.float(), reduction="sum")


def _flags(spans: Iterable[Span], logits: Tensor) -> Tensor:
    flags = torch.zeros(logits.shape, dtype=torch.bool)
    for row, start, end, kind in spans:
        flags[row, start, kind, 0] = flags[row, end - 1, kind, 1] = True
    return flags.to(logits.device)


def pointed_spans(logits: Tensor, mask: Tensor) -> dict[Span, float]:
    """Let each start take the nearest end, and return those spans with their scores."""
    starts, ends = ((logits.sigmoid() >= FLAG_THRESHOLD) & mask[:, :, None, None]).unbind(3)
    length = mask.shape[1]
    positions = torch.arange(length, device=logits.device)[:, None]
    nearest_end = torch.where(ends, positions, length).flip(1).cummin(1).values.flip(1)
    row, start, kind = (starts & (nearest_end < length)).nonzero(as_tuple=True)
    spans = torch.stack([row, start, nearest_end[row, start, kind] + 1, kind], dim=1)
    return span_scores(logits, [(row, start, end, kind) for row, start, end, kind in spans.tolist()])


def span_scores(logits: Tensor, spans: list[Span]) -> dict[Span, float]:
    """A score is the geometric mean of the two flags' probabilities, since they are far from independent."""
    row, start, end, kind = torch.tensor(spans, dtype=torch.long, device=logits.device).view(-1, 4).unbind(1)
    scores = (logits[row, start, kind, 0].sigmoid() * logits[row, end - 1, kind, 1].sigmoid()).sqrt()
    return dict(zip(spans, scores.tolist(), strict=True))
