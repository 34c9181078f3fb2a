"""GANCE's decoder: tag entities, let the tags inform the words, and let each word select its partners."""

from collections.abc import Hashable

import torch
from torch import Tensor, nn

from ..configuration_gance import GanceConfig
from ..layers.classifier import flag_loss
from ..layers.gate import LabelGate
from ..layers.indexing import select_rows, unpadded
from ..layers.selection import SelectionScorer
from ..layers.self_attention import SelfAttention
from ..layers.uncertainty import UncertaintyWeighting
from .base import Entity, Gold, Prediction, Relation
from .tag_then_pair import TagThenPairDecoder


class SelectionDecoder(TagThenPairDecoder):
    """GANCE from equation 4 on. An entity's last word stands for it."""

    settings = (
        "attention_heads",
        "attention_head_size",
        "attention_residual",
        "token_attention",
        "label_gate",
        "fusion_attention",
        "uncertainty_weighting",
        "label_size",
        "max_loss_weight",
    )

    def __init__(self, config: GanceConfig) -> None:
        super().__init__(config)
        hidden, relation_types = config.hidden_size, len(config.relation_types)
        attention = (hidden, config.attention_heads, config.attention_head_size, config.attention_residual)
        self.token_attention = SelfAttention(*attention) if config.token_attention else None
        tags = len(self.tagger.tag_names)
        self.labels = nn.ModuleList(nn.Embedding(tags, config.label_size) for _ in range(config.entity_layers))
        self.label_projection = nn.Linear(config.label_size, hidden, bias=False)
        self.gate = LabelGate(hidden) if config.label_gate else None
        self.fusion_attention = SelfAttention(*attention) if config.fusion_attention else None
        self.scorer = SelectionScorer(hidden, relation_types) if relation_types else None
        self.weighting = UncertaintyWeighting(2, config.max_loss_weight) if config.uncertainty_weighting else None

    def loss(self, words: Tensor, mask: Tensor, gold: list[Gold]) -> Tensor:
        words = self._attended(words, mask)
        entities = [window.entities for window in gold]
        entity_loss = self.tagger.loss(words, mask, entities)
        if self.scorer is None:
            return entity_loss
        relation_loss = self._table_loss(self.scorer(self._fused(words, mask, entities)), mask, gold)
        losses = torch.stack([entity_loss, relation_loss])
        return losses.sum() if self.weighting is None else len(gold) * self.weighting(losses / len(gold))

    def decode(
        self, words: Tensor, mask: Tensor, threshold: float, given: list[list[Entity]] | None
    ) -> list[Prediction]:
        return super().decode(self._attended(words, mask), mask, threshold, given)

    def pair_logits(self, words: Tensor, mask: Tensor, entities: Tensor) -> Tensor:
        """Only the table's cells between entities can become relations, so extraction computes no others."""
        assert self.scorer is not None
        fused = self._fused(words, mask, unpadded(entities))
        return self.scorer(select_rows(fused, (entities[..., 1] - 1).clamp(min=0)))

    def label_axes(self) -> dict[str, list[list[Hashable]]]:
        labels = {f"labels.{layer}.weight": [self.tagger.tag_names] for layer in range(len(self.labels))}
        return super().label_axes() | labels

    def statistics(self) -> dict[str, float]:
        if self.weighting is None:
            return {}
        return dict(zip(("entity_loss_weight", "relation_loss_weight"), self.weighting.weights().tolist(), strict=True))

    def _attended(self, words: Tensor, mask: Tensor) -> Tensor:
        """Equation 8."""
        return words if self.token_attention is None else self.token_attention(words, mask)

    def _fused(self, words: Tensor, mask: Tensor, entities: list[list[Entity]]) -> Tensor:
        """Equations 9 to 11. Where entities nest, the label vectors of a word's tags add up."""
        layers = zip(self.labels, self.tagger.tags(entities, mask), strict=True)
        labels = self.label_projection(torch.stack([embedding(tags) for embedding, tags in layers]).sum(0))
        fused = words + labels if self.gate is None else self.gate(words, labels)
        return fused if self.fusion_attention is None else self.fusion_attention(fused, mask)

    def _table_loss(self, logits: Tensor, mask: Tensor, gold: list[Gold]) -> Tensor:
        """Equation 18, as binary cross-entropy over every pair of words."""
        logits = self.rules.symmetrised(logits)
        holds = self.rules.marked([_at_last_words(window.entities, window.relations) for window in gold], logits)
        undecided = self.rules.marked([_at_last_words(window.entities, window.undecided) for window in gold], logits)
        return flag_loss(logits, (mask[:, :, None] & mask[:, None])[..., None], holds, undecided)


def _at_last_words(entities: list[Entity], relations: list[Relation]) -> list[Relation]:
    return [(entities[head][1] - 1, entities[tail][1] - 1, kind) for head, tail, kind in relations]
