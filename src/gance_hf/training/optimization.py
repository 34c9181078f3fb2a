"""The parts of the recipe that move the weights: rates, the adversarial pass and the weight average."""

import copy
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn

from ..modeling_gance import GanceForJointExtraction

_BASE_RATE, _BASE_WIDTH, _MAX_RATE = 6e-5, 768, 5e-4
_LAYER_DECAY = 0.95
_WARM_UP = 0.1
_FINAL_RATE = 0.3
_AVERAGED_SHARE = 1 / 6


def default_encoder_rate(width: int) -> float:
    """Narrow backbones need larger steps, and wide ones diverge with them."""
    return float(min(_MAX_RATE, _BASE_RATE * (_BASE_WIDTH / width) ** 1.5))


def build_optimizer(
    model: GanceForJointExtraction, encoder_rate: float, head_rate: float, weight_decay: float
) -> torch.optim.AdamW:
    """AdamW, with the backbone's rate falling from its top layer down."""
    backbone = {} if model.encoder.backbone is None else dict(model.encoder.backbone.named_parameters())
    layers = {name: int(match[1]) + 1 for name in backbone if (match := re.search(r"\.(\d+)\.", name))}
    top = max(layers.values(), default=0)
    rates = {
        weights: encoder_rate * _LAYER_DECAY ** (top - layers.get(name, 0 if "embed" in name else top))
        for name, weights in backbone.items()
    }
    groups = defaultdict(list)
    for weights in model.parameters():
        if weights.requires_grad:
            groups[rates.get(weights, head_rate), weight_decay if weights.ndim > 1 else 0.0].append(weights)
    return torch.optim.AdamW(
        [{"params": members, "peak_lr": rate, "weight_decay": decay} for (rate, decay), members in groups.items()],
        fused=True,
    )


def set_rates(optimizer: torch.optim.Optimizer, update: int, total: int) -> None:
    """Warm up, then fall linearly. The rates stay well above zero, since the weight average does the settling."""
    done = (update + 1) / total
    factor = min(done / _WARM_UP, 1 - (1 - _FINAL_RATE) * (done - _WARM_UP) / (1 - _WARM_UP))
    for group in optimizer.param_groups:
        group["lr"] = group["peak_lr"] * factor


class EmbeddingAdversary:
    """The fast gradient method (Miyato et al., 2017): push a batch's embeddings the way that raises its loss most."""

    def __init__(self, embeddings: nn.Module, norm: float) -> None:
        self.embeddings = embeddings
        self.norm = norm
        self.push = torch.zeros(())

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Learn the push from the forward and backward pass inside."""

        def keep(gradient: Tensor) -> None:
            self.push = (self.norm * gradient / gradient.norm()).nan_to_num(0.0)

        def watch(module: nn.Module, inputs: Any, output: Tensor) -> None:
            output.requires_grad_().register_hook(keep)

        with self.embeddings.register_forward_hook(watch):
            yield

    @contextmanager
    def pushing(self) -> Iterator[None]:
        """Apply the push to the forward pass inside, which must be on the same batch."""
        with self.embeddings.register_forward_hook(lambda module, inputs, output: output + self.push):
            yield


class WeightAverage:
    """A moving average of a model's trained weights, held as a model of its own."""

    def __init__(self, model: GanceForJointExtraction) -> None:
        frozen = {id(weights): weights for weights in model.parameters() if not weights.requires_grad}
        self.model = copy.deepcopy(model, frozen).to(model.device).eval()  # `to` lays an LSTM out for cuDNN
        pairs = zip(self.model.parameters(), model.parameters(), strict=True)
        self.pairs = [(average, weights) for average, weights in pairs if weights.requires_grad]

    @torch.no_grad()
    def update(self, update: int) -> None:
        # The horizon grows with the run so far; a fixed one would hold on to the untrained weights.
        share = 1 / max(1.0, _AVERAGED_SHARE * (update + 1))
        averages, weights = zip(*self.pairs, strict=True)
        torch._foreach_lerp_(averages, weights, share)

    def state_dict(self) -> list[list[Tensor]]:
        """Return each trained weight's average, and the weight itself."""
        return [[tensor.detach() for tensor in pair] for pair in self.pairs]

    @torch.no_grad()
    def load_state_dict(self, state: list[list[Tensor]]) -> None:
        for tensor, saved in zip(chain(*self.pairs), chain(*state), strict=True):
            tensor.copy_(saved)
