"""Linear layers in 8-bit integers, for x86 CPUs.

Each token has a scale of its own, and integer sums are exact, so a token's result does not depend on its batch mates.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

_LARGEST_WEIGHT, _LARGEST_INPUT = 127, 255
_LEAST_ZERO_POINT = 16
_TINY = 1e-12
_ROUNDER = 1.5 * 2**23  # adding this to a float rounds it, and leaves the whole number in its lowest bits


def has_int8_kernels(device: torch.device) -> bool:
    capable = device.type == "cpu" and torch.cpu.get_capabilities().get("avx2", False)
    return bool(capable and hasattr(torch.ops.onednn, "qlinear_pointwise"))


class Int8Product:
    """Computes `linear(vectors, weight, bias)` for vectors like those of `sample`.

    A few channels of a transformer are far larger than the rest, and would take up the whole range. So each channel
    is centred, and its spread is shared out between input and weights (SmoothQuant; Xiao et al., 2023).
    """

    def __init__(self, weight: Tensor, bias: Tensor, sample: Tensor) -> None:
        # Statistics are summed in double precision, or the thread count would change how weights are rounded.
        sample, exact = sample.flatten(0, -2).double(), weight.double()
        centre, variance = sample.mean(0).float(), sample.var(0)
        self.offset = (exact @ centre.double() + bias).float()
        self.smoothing = ((exact.square_().mean(0) + _TINY) / (variance + variance.median() + _TINY)).pow(0.25).float()
        self.shift = -centre * self.smoothing

        # What follows a GELU reaches far higher than low, so zero need not lie in the middle of the range.
        low, high = (sample * self.smoothing + self.shift).aminmax(dim=1)
        below = round(_LARGEST_INPUT * float((-low / (high - low + _TINY)).median()))
        self.zero_point = min(max(below, _LEAST_ZERO_POINT), _LARGEST_INPUT - _LEAST_ZERO_POINT)
        self.rounder = torch.full_like(centre, _ROUNDER + self.zero_point)

        weight = weight.float() / self.smoothing
        # A CPU without VNNI adds two neighbouring products in 16 bits, so their weights' sum must fit a byte too.
        largest = torch.maximum(weight.abs().amax(1), (weight[:, 1:] + weight[:, :-1]).abs_().amax(1))
        scales = largest / _LARGEST_WEIGHT + _TINY
        whole = weight.div_(scales[:, None]).round_()
        packed = torch.ops.onednn.qlinear_prepack(whole.to(torch.int8), None)
        zero_point_share = -self.zero_point * whole.sum(1) * scales
        self.weights = (packed, scales, torch.zeros(len(whole), dtype=torch.long), zero_point_share)

    def __call__(self, vectors: Tensor) -> Tensor:
        smooth = torch.addcmul(self.shift, vectors, self.smoothing)
        scales = torch.maximum(
            smooth.amax(-1, keepdim=True).div_(_LARGEST_INPUT - self.zero_point),
            smooth.amin(-1, keepdim=True).div_(-self.zero_point),
        ).add_(_TINY)
        whole = torch.addcdiv(self.rounder, smooth, scales, out=smooth).view(torch.int32).to(torch.uint8)
        sums = torch.ops.onednn.qlinear_pointwise(whole, 1.0, 0, *self.weights, 1.0, 0, torch.float32, "none", [], "")
        return torch.addcmul(self.offset, sums, scales, out=sums).to(vectors.dtype)


class FusedLinears:
    """Layers that read one input, such as queries, keys and values, as one product."""

    def __init__(self, linears: Sequence[nn.Linear], sample: Tensor) -> None:
        self.sizes = [linear.out_features for linear in linears]
        biases: list[Tensor] = [
            torch.zeros(linear.out_features) if linear.bias is None else linear.bias for linear in linears
        ]
        self.product = Int8Product(torch.cat([linear.weight for linear in linears]), torch.cat(biases), sample)
        self.waiting: tuple[Tensor, Sequence[Tensor]] | None = None

    def output(self, place: int, vectors: Tensor) -> Tensor:
        """Return the output of the layer at `place`. The others' wait until the last one has asked."""
        waiting = self.waiting
        if waiting is None or waiting[0] is not vectors:
            waiting = (vectors, self.product(vectors).split(self.sizes, -1))
        self.waiting = waiting if place + 1 < len(self.sizes) else None
        return waiting[1][place]


class Int8Linear(nn.Module):
    """Stands in for one of some `FusedLinears`."""

    def __init__(self, fused: FusedLinears, place: int, weight: Tensor) -> None:
        super().__init__()
        self.fused, self.place = fused, place
        self.weight = weight  # adapters such as LoRA's look up its dtype

    def forward(self, vectors: Tensor) -> Tensor:
        return self.fused.output(self.place, vectors)


@torch.no_grad()
@torch.autocast("cpu", enabled=False)
def quantise(model: nn.Module, probe: Tensor) -> None:
    """Replace the linear layers of `model`, each fitted to what reaches it when the model reads the ids `probe`."""
    names = {module: name for name, module in model.named_modules() if isinstance(module, nn.Linear)}
    first_inputs: dict[nn.Linear, Tensor] = {}

    def note(linear: nn.Linear, inputs: tuple[Tensor], output: Tensor) -> None:
        first_inputs.setdefault(linear, inputs[0])

    _watch(model, probe[:1], names, note)
    readers = defaultdict(list)
    for linear, vectors in first_inputs.items():
        readers[id(vectors)].append(linear)
    replacements: dict[nn.Linear, Int8Linear] = {}

    def replace(linear: nn.Linear, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        if linear not in replacements:
            group = readers[id(first_inputs[linear])]
            fused = FusedLinears(group, inputs[0])
            for place, member in enumerate(group):
                replacements[member] = Int8Linear(fused, place, member.weight)
        return replacements[linear](inputs[0])  # unlike the float output, this is the same on any number of threads

    _watch(model, probe, first_inputs, replace)
    for linear, replacement in replacements.items():
        model.set_submodule(names[linear], replacement)


def is_quantised(model: nn.Module) -> bool:
    return any(isinstance(module, Int8Linear) for module in model.modules())


def _watch(model: nn.Module, input_ids: Tensor, linears: Iterable[nn.Linear], hook: Callable[..., Any]) -> None:
    with ExitStack() as hooks:
        for linear in linears:
            hooks.enter_context(linear.register_forward_hook(hook))
        model(input_ids=input_ids, attention_mask=torch.ones_like(input_ids))
