"""Depthwise separable convolutions over words."""

from torch import Tensor, nn

_KERNEL = 3
_DEPTH = 3


class XceptionBlock(nn.Module):
    """A block of Xception's middle flow (Chollet, 2017) in one dimension.

    It normalises each word and not the batch, so that a sentence's result does not depend on its batch mates.
    """

    def __init__(self, hidden: int) -> None:
        super().__init__()
        steps = range(_DEPTH)
        self.depthwise = nn.ModuleList(
            nn.Conv1d(hidden, hidden, _KERNEL, padding="same", groups=hidden, bias=False) for _ in steps
        )
        self.pointwise = nn.ModuleList(nn.Linear(hidden, hidden) for _ in steps)
        self.norms = nn.ModuleList(nn.LayerNorm(hidden) for _ in steps)

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        features = words
        for depthwise, pointwise, norm in zip(self.depthwise, self.pointwise, self.norms, strict=True):
            features = depthwise((features.relu() * mask[..., None]).transpose(1, 2)).transpose(1, 2)
            features = norm(pointwise(features).to(words.dtype))
        return words + features
