"""Score every relation type for every ordered pair of a window's entities."""

import torch
from torch import Tensor, nn

from ..configuration_gance import GanceConfig
from ..layers.classifier import SparseClassifier
from ..layers.indexing import PADDING, range_max, select_rows
from ..layers.pair_attention import SharedEntityAttention, WordAttention

_DISTANCE_BUCKETS = (1, 2, 3, 4, 5, 7, 10, 15, 23, 35)


class PairScorer(nn.Module):
    """A pair is made of both entities, their product, their distance and the words between; attention refines it."""

    def __init__(self, config: GanceConfig) -> None:
        super().__init__()
        hidden = config.hidden_size
        self.dropout = nn.Dropout(config.dropout)
        self.entity_type = nn.Embedding(len(config.entity_types), hidden)
        self.entity = nn.Linear(2 * hidden, hidden)
        self.head_and_tail = nn.Linear(hidden, 2 * hidden)
        self.product_and_between = nn.Linear(2 * hidden, hidden)
        self.distance = nn.Embedding(2 * (len(_DISTANCE_BUCKETS) + 2), hidden)
        self.word_attention = WordAttention(hidden)
        self.shared_entity_attention = SharedEntityAttention(hidden)
        self.feed_forward = nn.Sequential(nn.Linear(hidden, 2 * hidden), nn.GELU(), nn.Linear(2 * hidden, hidden))
        self.norms = nn.ModuleList(nn.LayerNorm(hidden) for _ in range(4))
        self.classifier = SparseClassifier(hidden, len(config.relation_types))

    def forward(self, words: Tensor, word_mask: Tensor, entities: Tensor) -> Tensor:
        """Return logits of shape (batch, entities, entities, relation types)."""
        entity_mask = entities[..., 0] != PADDING
        start, end, types = entities.clamp(min=0).unbind(2)  # (batch, entities) each
        pairs = self._pair_vectors(words, start, end, types)  # (batch, entities, entities, hidden)
        pairs = pairs + self.dropout(self.word_attention(self.norms[0](pairs), words, word_mask, start, end))
        pairs = pairs + self.dropout(self.shared_entity_attention(self.norms[1](pairs), entity_mask))
        pairs = pairs + self.dropout(self.feed_forward(self.norms[2](pairs)))
        return self.classifier(self.dropout(self.norms[3](pairs))).float()

    def _pair_vectors(self, words: Tensor, start: Tensor, end: Tensor, types: Tensor) -> Tensor:
        edges = torch.cat([select_rows(words, start), select_rows(words, (end - 1).clamp(min=0))], dim=2)
        # Embeddings start near zero; the factor lets the type count from the first step.
        scale = words.shape[2] ** 0.5
        entities = self.entity(self.dropout(edges)) + scale * self.entity_type(types)
        as_head, as_tail = self.head_and_tail(entities).chunk(2, dim=2)

        gap_start = torch.minimum(end[:, :, None], end[:, None])
        gap_end = torch.maximum(start[:, :, None], start[:, None])
        joint = torch.cat([entities[:, :, None] * entities[:, None], range_max(words, gap_start, gap_end)], dim=3)

        # Bucket 0 is overlap and 1 is adjacency; each bucket has a row for either order.
        bucket = torch.bucketize(gap_end - gap_start, start.new_tensor([0, *_DISTANCE_BUCKETS]), right=True)
        distance = scale * self.distance(2 * bucket + (start[:, :, None] > start[:, None]))
        return nn.functional.gelu(
            as_head[:, :, None] + as_tail[:, None] + self.product_and_between(self.dropout(joint)) + distance
        )
