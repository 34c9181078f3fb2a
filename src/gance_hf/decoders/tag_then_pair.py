"""What the decoders share that tag entities first, and then score their pairs."""

from abc import abstractmethod
from collections.abc import Hashable, Iterator
from itertools import accumulate, islice

from torch import Tensor

from ..configuration_gance import GanceConfig
from ..errors import DataError
from ..layers.indexing import padded
from .base import Decoder, Entity, Prediction
from .entity_tagger import EntityTagger
from .rules import RelationRules

MOST_PAIRED = 256
"""Entities whose pairs are scored together. Memory grows with the square of this number."""

_MAX_RELATIONS = 1_000_000
_PAIRS_AT_ONCE, _ACCELERATOR_PAIRS_AT_ONCE = 1024, 16384
_PAIRS_WORTH_A_CALL = 128


class TagThenPairDecoder(Decoder):
    """A relation's score is the probability of the relation times those of its two entities."""

    def __init__(self, config: GanceConfig) -> None:
        super().__init__()
        self.config = config
        self.rules = RelationRules(config)
        self.tagger = EntityTagger(config)

    @abstractmethod
    def pair_logits(self, words: Tensor, mask: Tensor, entities: Tensor) -> Tensor:
        """Return logits of shape (batch, head, tail, relation types), for `entities` of shape (batch, entities, 3)."""

    def decode(
        self, words: Tensor, mask: Tensor, threshold: float, given: list[list[Entity]] | None
    ) -> list[Prediction]:
        found = self.tagger.decode(words, mask) if given is None else [dict.fromkeys(window, 1.0) for window in given]
        predictions: list[Prediction] = [(window, {}) for window in found]
        runs = [(row, first) for row, window in enumerate(found) for first in _run_starts(len(window))]
        rows = [row for row, _ in runs]
        members = [dict(islice(found[row].items(), first, first + MOST_PAIRED)) for row, first in runs]
        for group, logits, decided in self.score_pairs(words[rows], mask[rows], [list(run) for run in members]):
            certainty = padded([list(members[run].values()) for run in group], value=0.0).to(logits.device)
            scores = logits.sigmoid() * (certainty[:, :, None] * certainty[:, None])[..., None]
            chosen = decided & (scores >= threshold)
            if chosen.flatten(1).sum(1).max() > _MAX_RELATIONS:
                raise DataError(f"over {_MAX_RELATIONS:,} relations in one window pass the threshold; raise it")
            for (index, head, tail, relation_type), score in zip(
                chosen.nonzero().tolist(), scores[chosen].tolist(), strict=True
            ):
                row, first = runs[group[index]]
                predictions[row][1].setdefault((first + head, first + tail, relation_type), score)
        return predictions

    def score_pairs(
        self, words: Tensor, mask: Tensor, entities: list[list[Entity]]
    ) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        """Score windows in groups of like entity count, so that a crowded one does not pad all the others' grids."""
        if not self.config.relation_types:
            return
        rows = sorted((row for row in range(len(entities)) if entities[row]), key=lambda row: -len(entities[row]))
        while rows:
            size = _group_size([len(entities[row]) ** 2 for row in rows], words.device.type == "cpu")
            group, rows = rows[:size], rows[size:]
            spans = padded([entities[row] for row in group], 3).to(words.device)
            logits = self.pair_logits(words[group], mask[group], spans)
            yield group, self.rules.symmetrised(logits), self.rules.decided(spans)

    def label_axes(self) -> dict[str, list[list[Hashable]]]:
        relation_types: list[Hashable] = [*self.config.relation_types]
        axes = {"scorer.classifier.weight": [relation_types], "scorer.classifier.bias": [relation_types]}
        tags = self.tagger.tag_names
        for layer in range(self.config.entity_layers):
            axes[f"tagger.emissions.{layer}.weight"] = axes[f"tagger.emissions.{layer}.bias"] = [tags]
            axes[f"tagger.crfs.{layer}.transitions"] = [tags, tags]
        return axes


def _run_starts(entities: int) -> range:
    """A window with more entities than `MOST_PAIRED` is scored in runs of them, which overlap by half."""
    return range(0, max(1, entities - MOST_PAIRED // 2), MOST_PAIRED // 2)


def _group_size(pair_counts: list[int], on_cpu: bool) -> int:
    """Return how many of these windows, the most crowded first, to pad to one grid."""
    size = max(1, (_PAIRS_AT_ONCE if on_cpu else _ACCELERATOR_PAIRS_AT_ONCE) // pair_counts[0])
    padding = accumulate(pair_counts[0] - count for count in pair_counts[:size])
    return sum(pairs <= _PAIRS_WORTH_A_CALL for pairs in padding) if on_cpu else size
