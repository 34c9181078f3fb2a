"""The default decoder: tag entities, then score the pairs of those entities."""

from collections.abc import Hashable

import torch
from torch import Tensor

from ..configuration_gance import GanceConfig
from ..layers.classifier import flag_loss
from .base import Entity, Gold
from .pair_scorer import PairScorer
from .tag_then_pair import TagThenPairDecoder


class EntityPairDecoder(TagThenPairDecoder):
    """It learns from the pairs of gold entities, and of one near miss in each window."""

    def __init__(self, config: GanceConfig) -> None:
        super().__init__(config)
        self.scorer = PairScorer(config) if config.relation_types else None

    def loss(self, words: Tensor, mask: Tensor, gold: list[Gold]) -> Tensor:
        entities = [window.entities for window in gold]
        loss = self.tagger.loss(words, mask, entities)
        if self.training and self.scorer is not None:
            lengths = mask.sum(1).tolist()
            entities = [known + _near_miss(known, length) for known, length in zip(entities, lengths, strict=True)]
        for rows, logits, decided in self.score_pairs(words, mask, entities):
            holds = self.rules.marked([gold[row].relations for row in rows], logits)
            undecided = self.rules.marked([gold[row].undecided for row in rows], logits)
            loss = loss + flag_loss(logits, decided, holds, undecided)
        return loss

    def pair_logits(self, words: Tensor, mask: Tensor, entities: Tensor) -> Tensor:
        assert self.scorer is not None
        return self.scorer(words, mask, entities)

    def label_axes(self) -> dict[str, list[list[Hashable]]]:
        return super().label_axes() | {"scorer.entity_type.weight": [[*self.config.entity_types]]}


def _near_miss(gold: list[Entity], length: int) -> list[Entity]:
    """Draw a gold entity with one boundary moved by a word. It has no relations, like the tagger's own mistakes."""
    spans = {(start, end) for start, end, _ in gold}
    misses = [
        (start, end, entity_type)
        for first, stop, entity_type in gold
        for start, end in ((first - 1, stop), (first + 1, stop), (first, stop - 1), (first, stop + 1))
        if 0 <= start < end <= length and (start, end) not in spans
    ]
    return [misses[int(torch.randint(len(misses), ()))]] if misses else []
