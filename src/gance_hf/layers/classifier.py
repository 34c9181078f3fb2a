"""Output layers whose labels can be made to start out unlikely, and their loss."""

import torch
from torch import Tensor, nn

_LOW_BIAS = -4.0


def flag_loss(logits: Tensor, scope: Tensor, holds: Tensor, undecided: Tensor) -> Tensor:
    """Sum the binary cross-entropy within `scope`, except at flags that are `undecided` and not known to hold."""
    counts = scope & (holds | ~undecided)
    return nn.functional.binary_cross_entropy_with_logits(logits, holds.float(), counts.float(), reduction="sum")


class LabelClassifier(nn.Linear):
    """A linear layer with one output for each label."""

    def silent_bias(self) -> Tensor:
        """Return a bias under which no label is predicted until it has been learnt."""
        return torch.full((self.out_features,), _LOW_BIAS)


class SparseClassifier(LabelClassifier):
    """Silent from the start, since few pairs hold a relation and few words start or end a span."""

    def first_weights(self) -> dict[str, Tensor]:
        return {"bias": self.silent_bias()}


class TagClassifier(LabelClassifier):
    """Silent by predicting its first tag, O."""

    def silent_bias(self) -> Tensor:
        return super().silent_bias().index_fill(0, torch.tensor(0), 0.0)
