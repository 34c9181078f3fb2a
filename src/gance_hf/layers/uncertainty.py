"""Learned weights for the losses of several tasks."""

import math

import torch
from torch import Tensor, nn


class UncertaintyWeighting(nn.Module):
    """Equations 20 and 21 of GANCE: each loss counts as `loss / (2 sigma**2) + log(sigma)`.

    That sum is least where a loss's weight is `1 / (2 loss)`, so a task that is learnt by heart gets an ever larger
    one. `max_weight` stops that.
    """

    def __init__(self, tasks: int, max_weight: float | None = None) -> None:
        super().__init__()
        self.log_sigma = nn.Parameter(torch.zeros(tasks))
        self.least_log_sigma = -math.inf if max_weight is None else -math.log(2 * max_weight) / 2

    def first_weights(self) -> dict[str, Tensor]:
        return {"log_sigma": torch.zeros_like(self.log_sigma)}

    def forward(self, losses: Tensor) -> Tensor:
        self.log_sigma.data.clamp_(min=self.least_log_sigma)  # in place, or past the bound it would get no gradient
        return ((-2 * self.log_sigma).exp() / 2 * losses + self.log_sigma).sum()

    def weights(self) -> Tensor:
        return (-2 * self.log_sigma.clamp(min=self.least_log_sigma)).exp() / 2
