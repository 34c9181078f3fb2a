"""A word's vector from its spelling."""

from torch import Tensor, nn

from .indexing import PADDING

_BYTE_SIZE = 32
_KERNEL = 3


class CharacterEncoder(nn.Module):
    """A convolution over a word's UTF-8 bytes, pooled by its maximum. Bytes need no vocabulary in any script."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.bytes = nn.Embedding(256, _BYTE_SIZE)
        self.convolution = nn.Conv1d(_BYTE_SIZE, size, _KERNEL, padding="same")

    def forward(self, word_bytes: Tensor) -> Tensor:
        """Turn (batch, words, bytes), padded with -100, into (batch, words, size)."""
        spellings = word_bytes.flatten(0, 1)
        present = (spellings != PADDING)[:, None]  # (batch * words, 1, bytes)
        features = self.convolution(self.bytes(spellings.clamp(min=0)).transpose(1, 2) * present)
        return (features.relu() * present).max(2).values.unflatten(0, word_bytes.shape[:2])
