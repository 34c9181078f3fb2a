"""The cascade paper's decoder: find the subjects, then each subject's objects under each relation."""

from collections.abc import Hashable, Iterator
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn

from ..configuration_gance import GanceConfig
from ..errors import UsageError
from ..layers.classifier import LabelClassifier
from ..layers.indexing import padded
from ..layers.self_attention import SelfAttention
from .base import Decoder, Entity, Gold, Prediction
from .rules import RelationRules
from .span_pointer import PointedSpan, SpanPointer, given_spans, pointed_spans, pointer_loss

type Place = tuple[int, int, int]
"""Window, first word and end word (exclusive)."""

type SpanTriple = tuple[Place, Place, int]
"""Subject, object and relation type."""

_SUBJECTS_AT_ONCE = 64


class ObjectTagger(nn.Module):
    """Section 3.4: join a subject to each word, attend, and point at the subject's objects for each relation type."""

    def __init__(self, config: GanceConfig) -> None:
        super().__init__()
        hidden = config.hidden_size
        self.word = nn.Linear(hidden, hidden)
        self.subject = nn.Linear(2 * hidden, hidden, bias=False)
        self.side = nn.Embedding(3, hidden)  # before, inside or after the subject
        self.attention = SelfAttention(
            hidden, config.attention_heads, config.attention_head_size, config.attention_residual
        )
        self.pointer = SpanPointer(config, len(config.relation_types))

    def forward(self, words: Tensor, mask: Tensor, states: Tensor, subjects: list[Place]) -> tuple[Tensor, Tensor]:
        """Return logits of shape (subjects, words, relation types, 2), and the mask of each subject's words."""
        row, start, end = torch.tensor(subjects, device=words.device).unbind(1)
        positions = torch.arange(words.shape[1], device=words.device)
        side = (positions >= start[:, None]).long() + (positions >= end[:, None])
        joined = self.word(words.index_select(0, row)) + self.subject(_edges(states, subjects))[:, None]
        return self.pointer(self.attention(joined + self.side(side), mask[row]), mask[row])[0], mask[row]


class CascadeDecoder(Decoder):
    """A relation's score is its subject's times its object's. The entities are the spans that take part in one.

    The paper has no entity types. Where the data has several, a linear layer names the type of each span.
    """

    settings = ("attention_heads", "attention_head_size", "attention_residual", "recurrent_unit")

    def __init__(self, config: GanceConfig) -> None:
        super().__init__()
        if not config.relation_types:
            raise UsageError("the cascade finds entities only through their relations, and there are no relation types")
        self.config = config
        self.rules = RelationRules(config)
        self.subjects = SpanPointer(config, 1)
        self.objects = ObjectTagger(config)
        self.types = LabelClassifier(2 * config.hidden_size, len(config.entity_types))

    def loss(self, words: Tensor, mask: Tensor, gold: list[Gold]) -> Tensor:
        stated, undecided = self._triples(gold, "relations"), self._triples(gold, "undecided")
        logits, states = self.subjects(words, mask)
        loss = pointer_loss(logits, mask, *([(*subject, 0) for subject, _, _ in part] for part in (stated, undecided)))
        for subjects, logits, visible in self._objects(words, mask, states, sorted({triple[0] for triple in stated})):
            loss = loss + pointer_loss(logits, visible, _objects_of(subjects, stated), _objects_of(subjects, undecided))
        entities = [
            ((row, start, end), kind) for row, window in enumerate(gold) for start, end, kind in window.entities
        ]
        logits = self.types(_edges(states, [place for place, _ in entities])).float()
        kinds = torch.tensor([kind for _, kind in entities], dtype=torch.long, device=words.device)
        return loss + nn.functional.cross_entropy(logits, kinds, reduction="sum")

    def decode(
        self, words: Tensor, mask: Tensor, threshold: float, given: list[list[Entity]] | None
    ) -> list[Prediction]:
        logits, states = self.subjects(words, mask)
        spans = None if given is None else padded(given, 3).to(words.device)
        found = pointed_spans(logits, mask) if spans is None else given_spans(logits, spans)
        certainty = {span[:3]: score for span, score in found.items()}

        triples: dict[SpanTriple, float] = {}
        for subjects, logits, visible in self._objects(words, mask, states, list(certainty)):
            if spans is None:
                objects = pointed_spans(logits, visible)
            else:
                objects = given_spans(logits, spans[[row for row, _, _ in subjects]], threshold)
            for (index, start, end, kind), score in objects.items():
                subject = subjects[index]
                triples[subject, (subject[0], start, end), kind] = certainty[subject] * score

        entities = (
            self._entities(states, triples) if given is None else [dict.fromkeys(window, 1.0) for window in given]
        )
        return self._predictions(entities, {triple: score for triple, score in triples.items() if score >= threshold})

    def label_axes(self) -> dict[str, list[list[Hashable]]]:
        names = {"types": self.config.entity_types}
        names |= {f"objects.pointer.{flag}.2": self.config.relation_types for flag in ("starts", "ends")}
        return {f"{layer}.{part}": [[*labels]] for layer, labels in names.items() for part in ("weight", "bias")}

    def _triples(self, gold: list[Gold], field: str) -> list[SpanTriple]:
        return [
            ((row, *window.entities[head][:2]), (row, *window.entities[tail][:2]), kind)
            for row, window in enumerate(gold)
            for head, tail, kind in self.rules.both_ways(getattr(window, field))
        ]

    def _objects(
        self, words: Tensor, mask: Tensor, states: Tensor, subjects: list[Place]
    ) -> Iterator[tuple[list[Place], Tensor, Tensor]]:
        for first in range(0, len(subjects), _SUBJECTS_AT_ONCE):
            some = subjects[first : first + _SUBJECTS_AT_ONCE]
            logits, visible = self.objects(words, mask, states, some)
            yield some, logits, visible

    def _entities(self, states: Tensor, triples: dict[SpanTriple, float]) -> list[dict[Entity, float]]:
        """Give each span the score of its best relation, and the likeliest type that this relation allows."""
        as_head, as_tail = self.rules.type_pairs.max(1).T, self.rules.type_pairs.max(0).T  # (relation, entity type)
        best: dict[Place, tuple[float, np.ndarray]] = {}
        for (subject, target, kind), score in sorted(triples.items(), key=lambda item: item[1]):
            best[subject], best[target] = (score, as_head[kind]), (score, as_tail[kind])
        places = sorted(best)
        windows: list[dict[Entity, float]] = [{} for _ in range(len(states))]
        for (row, start, end), logits in zip(places, self.types(_edges(states, places)).tolist(), strict=True):
            score, allowed = best[row, start, end]
            windows[row][start, end, int(np.where(allowed, logits, -np.inf).argmax())] = score
        return windows

    def _predictions(self, entities: list[dict[Entity, float]], triples: dict[SpanTriple, float]) -> list[Prediction]:
        """Turn triples of spans into relations between entities. A symmetric type takes its better direction."""
        at: dict[Place, list[tuple[int, int]]] = {}
        for row, window in enumerate(entities):
            for index, (start, end, entity_type) in enumerate(window):
                at.setdefault((row, start, end), []).append((index, entity_type))
        predictions: list[Prediction] = [(window, {}) for window in entities]
        for (subject, target, kind), score in triples.items():
            relations = predictions[subject[0]][1]
            for (head, head_type), (tail, tail_type) in product(at[subject], at[target]):
                if self.rules.type_pairs[head_type, tail_type, kind] and (head != tail or self.rules.reflexive[kind]):
                    key = (tail, head, kind) if tail < head and self.rules.symmetric[kind] else (head, tail, kind)
                    relations[key] = max(score, relations.get(key, 0.0))
        return predictions


def _edges(states: Tensor, places: list[Place]) -> Tensor:
    """Join the vectors of each span's first and last word, giving (spans, 2 * hidden)."""
    length, hidden = states.shape[1:]
    edges = [row * length + word for row, start, end in places for word in (start, end - 1)]
    index = torch.tensor(edges, dtype=torch.long, device=states.device)
    return states.flatten(0, 1).index_select(0, index).view(len(places), 2 * hidden)


def _objects_of(subjects: list[Place], triples: list[SpanTriple]) -> list[PointedSpan]:
    index = {subject: number for number, subject in enumerate(subjects)}
    return [(index[subject], start, end, kind) for subject, (_, start, end), kind in triples if subject in index]
