"""Read off annotated records what a model must be able to say."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from .record import Record, Span, symmetric_in
from .segmentation import Segmentation

MAX_ENTITY_LAYERS = 4
_DEEPEST_TOLD_APART = 16
_MIN_MIRRORED_RELATIONS = 6
_MIN_MIRRORED_SHARE = 0.9
# (share, most): strays are too few to learn from, or too rare to be worth longer windows on every text.
_STRAY_LIMITS = ((0.1, 3), (0.03, 50), (0.01, math.inf))


def infer_labels(records: list[Record], symmetric_types: Iterable[str] = ()) -> dict[str, Any]:
    """Return the label fields of a `GanceConfig` that fit `records`."""
    type_pairs = defaultdict(set)
    reflexive = set()
    for record in records:
        types = [entity["type"] for entity in record["entities"]]
        for relation in record["relations"]:
            type_pairs[relation["type"]].add((types[relation["head"]], types[relation["tail"]]))
            if relation["head"] == relation["tail"]:
                reflexive.add(relation["type"])
    symmetric = symmetric_in(records, symmetric_types) | _annotated_both_ways(records)
    spans = ([(entity["start"], entity["end"]) for entity in record["entities"]] for record in records)
    depth = max((layer + 1 for record_spans in spans for layer in assign_layers(record_spans)), default=1)
    return {
        "entity_types": sorted(type_counts(records, "entities")),
        "relation_types": sorted(type_pairs),
        "type_pairs": {name: [list(pair) for pair in sorted(pairs)] for name, pairs in sorted(type_pairs.items())},
        "symmetric_types": sorted(symmetric),
        "reflexive_types": sorted(reflexive),
        "entity_layers": min(depth, MAX_ENTITY_LAYERS),
    }


def _annotated_both_ways(records: list[Record]) -> set[str]:
    total: Counter[str] = Counter()
    mirrored: Counter[str] = Counter()
    for record in records:
        relations = {(r["head"], r["tail"], r["type"]) for r in record["relations"] if r["head"] != r["tail"]}
        for head, tail, name in relations:
            total[name] += 1
            mirrored[name] += (tail, head, name) in relations
    return {name for name in total if mirrored[name] >= max(_MIN_MIRRORED_RELATIONS, _MIN_MIRRORED_SHARE * total[name])}


def assign_layers(spans: Sequence[Span]) -> list[int]:
    """Give each span the first layer in which it overlaps no longer span. Flat annotations all get layer 0."""
    occupied: dict[int, set[int]] = defaultdict(set)
    layers = [0] * len(spans)
    for index in sorted(range(len(spans)), key=lambda i: (spans[i][0] - spans[i][1], spans[i][0])):
        positions = range(*spans[index])
        while layers[index] < _DEEPEST_TOLD_APART and not occupied[layers[index]].isdisjoint(positions):
            layers[index] += 1
        occupied[layers[index]].update(positions)
    return layers


def relation_extents(record: Record, segmentation: Segmentation) -> list[Span]:
    """Return, for each relation, the range of words that holds both its entities."""
    pairs = [(record["entities"][r["head"]], record["entities"][r["tail"]]) for r in record["relations"]]
    return [segmentation.word_range(min(a["start"], b["start"]), max(a["end"], b["end"])) for a, b in pairs]


def infer_reach(records: list[Record], segmentations: list[Segmentation]) -> int:
    """Return the fewest sentences that hold all relations, and all entities, but a few strays."""
    relations, entities = [], []
    for record, segmentation in zip(records, segmentations, strict=True):
        relations += [segmentation.sentences_spanned(*extent) for extent in relation_extents(record, segmentation)]
        words = (segmentation.word_range(entity["start"], entity["end"]) for entity in record["entities"])
        entities += [segmentation.sentences_spanned(*extent) for extent in words]
    return max(1, _largest_but_strays(relations), _largest_but_strays(entities))


def _largest_but_strays(values: list[int]) -> int:
    strays = max(int(min(share * len(values), most)) for share, most in _STRAY_LIMITS)
    return sorted(values)[-1 - strays] if values else 0


def type_counts(records: list[Record], key: str) -> Counter[str]:
    return Counter(item["type"] for record in records for item in record[key])
