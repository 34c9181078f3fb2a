"""Bidirectional recurrent layers whose results do not depend on padding."""

import torch
from torch import Tensor, nn

from .indexing import reversed_rows


class Lstm(nn.LSTM):
    """Its forget gate starts open, so that it can count words and carry a name along a sentence from the start."""

    def first_weights(self) -> dict[str, Tensor]:
        return {"bias_ih_l0": torch.tensor([0.0, 1.0, 0.0, 0.0]).repeat_interleave(self.hidden_size)}


UNITS = {"lstm": Lstm, "gru": nn.GRU}


class BiRnn(nn.Module):
    """Equations 1 to 3 of GANCE: read the words in both directions, and join the two states at each word.

    The backward unit reads each row reversed, with the padding still at its end. Packed sequences would give the
    same result, but not the fused kernels of a CPU.
    """

    def __init__(self, input_size: int, output_size: int, unit: str = "lstm") -> None:
        super().__init__()
        self.forwards = UNITS[unit](input_size, output_size // 2, batch_first=True)
        self.backwards = UNITS[unit](input_size, output_size // 2, batch_first=True)

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        with torch.autocast(words.device.type, enabled=False):  # rounding would add up from word to word
            words = words.to(self.forwards.get_parameter("weight_ih_l0").dtype)
            backwards = reversed_rows(self.backwards(reversed_rows(words, mask))[0], mask)
            return torch.cat([self.forwards(words)[0], backwards], dim=2)  # (batch, words, output)
