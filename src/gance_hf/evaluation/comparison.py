"""Set predictions beside their gold, item by item, as the scorer judges them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

from ..data.record import Record, symmetric_in
from ..data.triples import is_string_annotated
from .scores import Item, counted_items


@dataclass(frozen=True)
class Judged:
    """An entity or a relation, with the scorer's key for it.

    `ends` holds the entity itself, or the relation's head and tail. A gold triple that is not in the text has none.
    """

    key: Item
    ends: tuple[Record, ...]
    score: float | None
    right: bool

    @property
    def type(self) -> str:
        return str(self.key[0])


@dataclass(frozen=True)
class Comparison:
    """A predicted record and its gold. `number` counts from 1."""

    number: int
    prediction: Record
    reference: Record
    symmetric: frozenset[str]

    @cached_property
    def by_strings(self) -> bool:
        return is_string_annotated(self.reference)

    def judge(self, task: str) -> tuple[list[Judged], list[Judged]]:
        """Return the predicted and the gold items of one of the scorer's tasks. Items may share a key."""
        predicted = counted_items(self.prediction, task, self.symmetric, by_strings=self.by_strings, gold=False)
        gold = counted_items(self.reference, task, self.symmetric, by_strings=self.by_strings, gold=True)
        right = set(predicted) & set(gold)
        return judged(self.prediction, task, predicted, right), judged(self.reference, task, gold, right)


def compare(
    predictions: list[Record], references: list[Record], symmetric_types: Iterable[str] = ()
) -> list[Comparison]:
    """Pair records that are already checked and aligned."""
    symmetric = symmetric_in([*predictions, *references], symmetric_types)
    return [
        Comparison(number, prediction, reference, symmetric)
        for number, (prediction, reference) in enumerate(zip(predictions, references, strict=True), 1)
    ]


def judged(record: Record, task: str, keys: list[Item], right: set[Item]) -> list[Judged]:
    """Join the scorer's `keys` for a record to the entities or relations that they stand for."""
    entities = record["entities"]
    sources: list[tuple[tuple[Record, ...], float | None]]
    if task == "entities":
        sources = [((entity,), _score(entity)) for entity in entities]
    else:
        sources = [((entities[r["head"]], entities[r["tail"]]), _score(r)) for r in record["relations"]]
    sources += [((), None)] * (len(keys) - len(sources))
    return [Judged(key, ends, score, key in right) for key, (ends, score) in zip(keys, sources, strict=True)]


def distinct(items: Iterable[Judged]) -> list[Judged]:
    """Keep one item for each key, as the scorer counts: the best scored, or else the first."""
    best: dict[Item, Judged] = {}
    for item in items:
        if item.key not in best or (item.score or 0) > (best[item.key].score or 0):
            best[item.key] = item
    return list(best.values())


def _score(item: Record) -> float | None:
    score = item.get("score")
    return float(score) if isinstance(score, Real) and math.isfinite(score) else None
