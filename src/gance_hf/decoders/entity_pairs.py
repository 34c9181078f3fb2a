"""The default decoder: tag entities, then score the pairs of those entities."""

from collections.abc import Hashable, Iterator

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ..configuration_gance import GanceConfig
from ..layers.indexing import padded
from .base import Decoder, Entity, Gold, Prediction, Relation
from .entity_tagger import EntityTagger
from .pair_scorer import PairScorer

_PAIRS_AT_ONCE = 1024


class EntityPairDecoder(Decoder):
    """A relation's score is the probability of the relation times those of its two entities."""

    def __init__(self, config: GanceConfig) -> None:
        super().__init__()
        self.config = config
        self.tagger = EntityTagger(config)
        self.scorer = PairScorer(config) if config.relation_types else None

    def loss(self, words: Tensor, mask: Tensor, gold: list[Gold]) -> Tensor:
        entities = [window.entities for window in gold]
        loss = self.tagger.loss(words, mask, entities)
        if self.training and self.scorer is not None:
            lengths = mask.sum(1).tolist()
            entities = [known + _near_miss(known, length) for known, length in zip(entities, lengths, strict=True)]
        for rows, logits, decided in self._score_pairs(words, mask, entities):
            holds = self._marked([gold[row].relations for row in rows], logits)
            counts = decided & (holds | ~self._marked([gold[row].undecided for row in rows], logits))
            loss = loss + binary_cross_entropy_with_logits(logits, holds.float(), counts.float(), reduction="sum")
        return loss

    def _marked(self, windows: list[list[Relation]], logits: Tensor) -> Tensor:
        """Return booleans shaped as `logits`, true at the relations, and in both directions at symmetric ones."""
        marks = torch.zeros(logits.shape, dtype=torch.bool)
        for index, relations in enumerate(windows):
            for head, tail, relation_type in relations:
                marks[index, head, tail, relation_type] = True
                if self.config.relation_types[relation_type] in self.config.symmetric_types:
                    marks[index, tail, head, relation_type] = True
        return marks.to(logits.device)

    def decode(
        self, words: Tensor, mask: Tensor, threshold: float, given: list[list[Entity]] | None
    ) -> list[Prediction]:
        found = self.tagger.decode(words, mask) if given is None else [dict.fromkeys(window, 1.0) for window in given]
        predictions: list[Prediction] = [(window, {}) for window in found]
        for rows, logits, decided in self._score_pairs(words, mask, [list(window) for window in found]):
            certainty = padded([list(found[row].values()) for row in rows], value=0.0).to(logits.device)
            scores = logits.sigmoid() * (certainty[:, :, None] * certainty[:, None])[..., None]
            chosen = decided & (scores >= threshold)
            for (index, head, tail, relation_type), score in zip(
                chosen.nonzero().tolist(), scores[chosen].tolist(), strict=True
            ):
                predictions[rows[index]][1][head, tail, relation_type] = score
        return predictions

    def label_axes(self) -> dict[str, list[list[Hashable]]]:
        entity_types: list[Hashable] = [*self.config.entity_types]
        relation_types: list[Hashable] = [*self.config.relation_types]
        tags: list[Hashable] = ["O", *((prefix, name) for name in entity_types for prefix in "BI")]
        axes = {
            "scorer.entity_type.weight": [entity_types],
            "scorer.classifier.weight": [relation_types],
            "scorer.classifier.bias": [relation_types],
        }
        for layer in range(self.config.entity_layers):
            axes[f"tagger.emissions.{layer}.weight"] = axes[f"tagger.emissions.{layer}.bias"] = [tags]
            axes[f"tagger.crfs.{layer}.transitions"] = [tags, tags]
        return axes

    def _score_pairs(
        self, words: Tensor, mask: Tensor, entities: list[list[Entity]]
    ) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        """Score windows in groups of like entity count, so that a crowded one does not pad all the others' grids."""
        if self.scorer is None:
            return
        rows = sorted((row for row in range(len(entities)) if entities[row]), key=lambda row: -len(entities[row]))
        while rows:
            size = max(1, _PAIRS_AT_ONCE // len(entities[rows[0]]) ** 2)
            group, rows = rows[:size], rows[size:]
            spans = padded([entities[row] for row in group], 3).to(words.device)
            logits, decided = self.scorer(words[group], mask[group], spans)
            yield group, logits, decided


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
