"""A learned mix of a pretrained model's layers."""

import torch
from torch import Tensor, nn


class LayerMix(nn.Module):
    """Equation 1 of ELMo (Peters et al., 2018): a softmax weighs the layers, and one factor scales their sum."""

    def __init__(self, layers: int) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(layers))
        self.scale = nn.Parameter(torch.ones(1))

    def first_weights(self) -> dict[str, Tensor]:
        return {"logits": torch.zeros_like(self.logits), "scale": torch.ones_like(self.scale)}

    def forward(self, layers: Tensor) -> Tensor:
        """Reduce (layers, batch, words, width) to (batch, words, width)."""
        return torch.tensordot(self.scale * self.logits.softmax(0), layers, dims=1)
