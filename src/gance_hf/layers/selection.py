"""Scores for every ordered pair of words."""

import torch
from torch import Tensor, nn

from .classifier import SparseClassifier


class SelectionScorer(nn.Module):
    """Equation 14 of GANCE, `V tanh(U head + W tail + b)`, with a row of V and a bias for each relation type."""

    def __init__(self, hidden: int, relation_types: int) -> None:
        super().__init__()
        self.head, self.tail, self.bias = map(nn.Parameter, self._drawn(hidden))
        self.classifier = SparseClassifier(hidden, relation_types)

    def forward(self, words: Tensor) -> Tensor:
        """Return logits of shape (batch, head, tail, relation types)."""
        heads, tails = nn.functional.linear(words, self.head, self.bias), nn.functional.linear(words, self.tail)
        return self.classifier((heads[:, :, None] + tails[:, None]).tanh()).float()

    def first_weights(self) -> dict[str, Tensor]:
        return dict(zip(("head", "tail", "bias"), self._drawn(len(self.bias)), strict=True))

    @staticmethod
    def _drawn(hidden: int) -> tuple[Tensor, Tensor, Tensor]:
        """W starts as -U. The units then begin by comparing the two words, and can tell near pairs from far ones."""
        head = torch.randn(hidden, hidden) * hidden**-0.5
        return head, -head, torch.randn(hidden)
