"""What every encoder takes and offers."""

import os
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from torch import Tensor, nn

from ..errors import UsageError
from ..layers.indexing import PADDING


class Windows(NamedTuple):
    """A batch of windows, as `GanceForJointExtraction.forward` describes it."""

    input_ids: Tensor
    attention_mask: Tensor
    word_starts: Tensor
    word_ids: Tensor | None = None
    word_bytes: Tensor | None = None
    word_tags: Tensor | None = None
    word_cases: Tensor | None = None

    @property
    def word_mask(self) -> Tensor:
        return self.word_starts != PADDING

    def needed(self, name: str) -> Tensor:
        """Return an input that only some processors make."""
        if (tensor := getattr(self, name)) is None:
            raise UsageError(f"this model needs `{name}`; use the processor that was made or saved with it")
        return tensor


class Encoder(nn.Module, ABC):
    """`backbone` is the pretrained model, if there is one. Only it runs in half precision, unless it `needs_fp32`."""

    settings: ClassVar[tuple[str, ...]] = ()  # its own fields of the config, which `--set` may change
    backbone: Any
    needs_fp32: bool

    @abstractmethod
    def forward(self, windows: Windows) -> Tensor:
        """Return word vectors of shape (batch, words, hidden)."""

    @abstractmethod
    def input_embeddings(self) -> nn.Module:
        """Return the module whose output adversarial training pushes."""

    @abstractmethod
    def fixed_parts(self) -> list[nn.Module]:
        """Return the modules that training leaves as they are."""

    def cache_features(self, folder: str | os.PathLike[str]) -> None:
        """From now on, keep in `folder` whatever a frozen backbone computes for a window. Most encoders have none."""
