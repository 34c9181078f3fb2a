"""What every decoder offers."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import ClassVar, NamedTuple

from torch import Tensor, nn

type Entity = tuple[int, int, int]
"""First word, end word (exclusive) and type, within a window."""

type Relation = tuple[int, int, int]
"""Head and tail, as indices of the window's entities, and type."""

type Prediction = tuple[dict[Entity, float], dict[Relation, float]]
"""One window's entities and relations, with their scores."""


class Gold(NamedTuple):
    """One window's annotations. `undecided` relations must be learnt neither as right nor as wrong."""

    entities: list[Entity]
    relations: list[Relation]
    undecided: list[Relation]


class Decoder(nn.Module, ABC):
    """`words` has shape (batch, words, hidden), `mask` (batch, words), and each list has one item for each window."""

    settings: ClassVar[tuple[str, ...]] = ()  # its own fields of the config, which `--set` may change

    @abstractmethod
    def loss(self, words: Tensor, mask: Tensor, gold: list[Gold]) -> Tensor:
        """Return the loss, summed over the windows."""

    @abstractmethod
    def decode(
        self, words: Tensor, mask: Tensor, threshold: float, given: list[list[Entity]] | None
    ) -> list[Prediction]:
        """Find the entities, unless they are `given`, and the relations that score at least `threshold`."""

    @abstractmethod
    def label_axes(self) -> dict[str, list[list[Hashable]]]:
        """For each parameter that depends on the labels, name the places along its leading axes."""

    def statistics(self) -> dict[str, float]:
        """Return values for training's trackers to log."""
        return {}
