"""The gate between word vectors and label vectors."""

from torch import Tensor, nn


class LabelGate(nn.Module):
    """Equations 9 and 10 of GANCE. Both inputs have shape (batch, words, hidden)."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.from_words = nn.Linear(hidden, hidden)
        self.from_labels = nn.Linear(hidden, hidden, bias=False)

    def forward(self, words: Tensor, labels: Tensor) -> Tensor:
        share = (self.from_words(words) + self.from_labels(labels)).sigmoid()
        return share * words + (1 - share) * labels
