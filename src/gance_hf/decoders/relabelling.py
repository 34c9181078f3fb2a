"""Carry a decoder's weights over to another set of labels."""

from collections.abc import Hashable

import torch
from torch import Tensor

from ..layers.classifier import LabelClassifier
from .base import Decoder


def copy_known_labels(old: Decoder, new: Decoder) -> None:
    """Give `new` the weights of `old`. Those that belong to a label go by its name, and new labels start out silent."""
    for module in new.modules():
        if isinstance(module, LabelClassifier):
            module.bias.data.copy_(module.silent_bias())  # or new labels would drown out the known ones
    old_weights, old_axes, new_axes = old.state_dict(), old.label_axes(), new.label_axes()
    for name, weights in new.state_dict().items():
        if name in old_weights:
            _copy_by_label(old_weights[name], old_axes.get(name, []), weights, new_axes.get(name, []))


def _copy_by_label(old: Tensor, old_axes: list[list[Hashable]], new: Tensor, new_axes: list[list[Hashable]]) -> None:
    """Copy into `new` the entries of `old` whose labels, along the leading axes, are in both."""
    old_index, new_index = [], []
    for axis, (old_labels, new_labels) in enumerate(zip(old_axes, new_axes, strict=True)):
        shared = [label for label in new_labels if label in old_labels]
        shape = (len(shared),) + (1,) * (len(new_axes) - axis - 1)
        old_index.append(torch.tensor([old_labels.index(label) for label in shared], dtype=torch.long).view(shape))
        new_index.append(torch.tensor([new_labels.index(label) for label in shared], dtype=torch.long).view(shape))
    new[tuple(new_index)] = old[tuple(old_index)]
