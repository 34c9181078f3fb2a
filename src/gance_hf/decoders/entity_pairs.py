"""The default decoder: tag entities, then score the pairs of those entities."""

from collections.abc import Hashable

import torch
from torch import Tensor

from ..configuration_gance import GanceConfig
from ..layers.classifier import flag_loss
from .base import Gold
from .pair_scorer import PairScorer
from .tag_then_pair import TagThenPairDecoder

_MOST_PAIRED_IN_TRAINING = 128
_RELATION_WEIGHT = 3  # a window has far more tags than relations to learn from


class EntityPairDecoder(TagThenPairDecoder):
    """It learns from the pairs of gold entities."""

    def __init__(self, config: GanceConfig) -> None:
        super().__init__(config)
        self.scorer = PairScorer(config) if config.relation_types else None

    def loss(self, words: Tensor, mask: Tensor, gold: list[Gold]) -> Tensor:
        loss = self.tagger.loss(words, mask, [window.entities for window in gold])
        gold = [_thinned(window) for window in gold]
        for rows, logits, decided in self.score_pairs(words, mask, [window.entities for window in gold]):
            holds = self.rules.marked([gold[row].relations for row in rows], logits)
            undecided = self.rules.marked([gold[row].undecided for row in rows], logits)
            loss = loss + _RELATION_WEIGHT * flag_loss(logits, decided, holds, undecided)
        return loss

    def pair_logits(self, words: Tensor, mask: Tensor, entities: Tensor) -> Tensor:
        assert self.scorer is not None
        return self.scorer(words, mask, entities)

    def label_axes(self) -> dict[str, list[list[Hashable]]]:
        return super().label_axes() | {"scorer.entity_type.weight": [[*self.config.entity_types]]}


def _thinned(window: Gold) -> Gold:
    """Take a random run of a crowded window's entities, another at each pass. Memory grows with their square."""
    if (excess := len(window.entities) - _MOST_PAIRED_IN_TRAINING) <= 0:
        return window
    first = int(torch.randint(excess + 1, ()))
    kept = range(first, first + _MOST_PAIRED_IN_TRAINING)
    relations, undecided = (
        [(head - first, tail - first, kind) for head, tail, kind in part if head in kept and tail in kept]
        for part in (window.relations, window.undecided)
    )
    return Gold(window.entities[first : kept.stop], relations, undecided)
