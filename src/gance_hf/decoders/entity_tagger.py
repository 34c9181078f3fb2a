"""Find entities, nested ones too, with a stack of BIO taggers."""

from collections.abc import Hashable

import torch
from torch import Tensor, nn

from ..configuration_gance import GanceConfig
from ..data.schema import assign_layers
from ..layers.classifier import TagClassifier
from ..layers.crf import OUTSIDE, BioCrf, begin_tag, inside_tag
from .base import Entity


class EntityTagger(nn.Module):
    """The first CRF tags the outermost entities, and each further one those that the CRFs before it had no room for."""

    def __init__(self, config: GanceConfig) -> None:
        super().__init__()
        types, layers = len(config.entity_types), range(config.entity_layers)
        self.tag_names: list[Hashable] = ["O", *((prefix, name) for name in config.entity_types for prefix in "BI")]
        self.dropout = nn.Dropout(config.dropout)
        self.emissions = nn.ModuleList(TagClassifier(config.hidden_size, len(self.tag_names)) for _ in layers)
        self.crfs = nn.ModuleList(BioCrf(types) for _ in layers)

    def tags(self, entities: list[list[Entity]], mask: Tensor) -> Tensor:
        """Return the tags that spell each window's entities, of shape (layers, batch, words)."""
        tags = torch.full((len(self.crfs), *mask.shape), OUTSIDE)
        for row, window in enumerate(map(sorted, entities)):
            layers = assign_layers([(start, end) for start, end, _ in window])
            for layer, (start, end, entity_type) in zip(layers, window, strict=True):
                if layer < len(self.crfs):
                    tags[layer, row, start] = begin_tag(entity_type)
                    tags[layer, row, start + 1 : end] = inside_tag(entity_type)
        return tags.to(mask.device)

    def loss(self, words: Tensor, mask: Tensor, entities: list[list[Entity]]) -> Tensor:
        losses = [
            crf.negative_log_likelihood(emissions, tags, mask)
            for (crf, emissions), tags in zip(self._layers(words), self.tags(entities, mask), strict=True)
        ]
        return torch.stack(losses).sum()

    def decode(self, words: Tensor, mask: Tensor) -> list[dict[Entity, float]]:
        """Return each window's entities, in the order of the text, with their scores."""
        windows: list[dict[Entity, float]] = [{} for _ in range(len(words))]
        for crf, emissions in self._layers(words):
            spans, scores = crf.best_spans(emissions, mask)
            for (row, start, end, entity_type), score in zip(spans.tolist(), scores.tolist(), strict=True):
                windows[row].setdefault((start, end, entity_type), score)
        return [dict(sorted(window.items())) for window in windows]

    def _layers(self, words: Tensor) -> list[tuple[BioCrf, Tensor]]:
        words = self.dropout(words)
        return [(crf, linear(words)) for crf, linear in zip(self.crfs, self.emissions, strict=True)]  # type: ignore[misc]
