"""Which relations the config allows between which entities."""

import numpy as np
import torch
from torch import Tensor

from ..configuration_gance import GanceConfig
from ..layers.indexing import PADDING
from .base import Relation


class RelationRules:
    """Arrays, not buffers: they follow from the config, and `from_pretrained` would leave buffers unfilled."""

    def __init__(self, config: GanceConfig) -> None:
        types, relations = config.entity_types, config.relation_types
        self.symmetric = np.array([name in config.symmetric_types for name in relations], bool)
        self.reflexive = np.array([name in config.reflexive_types for name in relations], bool)
        self.type_pairs = np.array(  # (head type, tail type, relation type)
            [[[config.permits(head, name, tail) for name in relations] for tail in types] for head in types], bool
        )

    def decided(self, entities: Tensor) -> Tensor:
        """Return which relations to decide, of shape (batch, head, tail, relation types), for padded `entities`.

        A symmetric type is decided once for each pair, where the head does not come after the tail in `entities`.
        """
        symmetric, reflexive, type_pairs = (
            torch.from_numpy(rule).to(entities.device) for rule in (self.symmetric, self.reflexive, self.type_pairs)
        )
        present, types = entities[..., 0] != PADDING, entities[..., 2].clamp(min=0)
        index = torch.arange(entities.shape[1], device=entities.device)
        head, tail = index[:, None, None], index[None, :, None]
        decided = type_pairs[types[:, :, None], types[:, None]] & (present[:, :, None] & present[:, None])[..., None]
        return decided & ((head != tail) | reflexive) & ((head <= tail) | ~symmetric)

    def symmetrised(self, table: Tensor) -> Tensor:
        """Average both directions of the symmetric types, in a table of shape (batch, head, tail, relation types)."""
        return torch.where(
            torch.from_numpy(self.symmetric).to(table.device), (table + table.transpose(1, 2)) / 2, table
        )

    def both_ways(self, relations: list[Relation]) -> list[Relation]:
        """Add the mirror image of each symmetric relation."""
        return relations + [(tail, head, kind) for head, tail, kind in relations if self.symmetric[kind]]

    def marked(self, windows: list[list[Relation]], table: Tensor) -> Tensor:
        """Return booleans shaped as `table`, true at the relations, and in both directions at symmetric ones."""
        marks = torch.zeros(table.shape, dtype=torch.bool)
        for index, relations in enumerate(windows):
            for relation in self.both_ways(relations):
                marks[index, *relation] = True
        return marks.to(table.device)
