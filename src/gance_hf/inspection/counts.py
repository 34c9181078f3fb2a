"""Count what a set of records holds."""

from collections import Counter
from typing import Any

from ..data.record import Record
from ..data.schema import assign_layers, type_counts
from ..data.triples import is_string_annotated
from .plan import Split

KINDS = {"entities": "entity", "relations": "relation"}


def count_split(split: Split) -> dict[str, Any]:
    records = split.records
    pairs = Counter(type_pair(record, relation) for record in records for relation in record["relations"])
    layers = [assign_layers([(e["start"], e["end"]) for e in record["entities"]]) for record in records]
    return {
        "records": len(records),
        "sentences": sum(len(document.segmentation.sentence_starts) for document in split.documents),
        "words": sum(len(document.segmentation.words) for document in split.documents),
        **{key: sum(len(record[key]) for record in records) for key in KINDS},
        **{f"{kind}_types": dict(type_counts(records, key).most_common()) for key, kind in KINDS.items()},
        "type_pairs": [
            {"head": head, "relation": name, "tail": tail, "count": count}
            for (head, name, tail), count in pairs.most_common()
        ],
        "nesting": {
            "records": sum(map(any, layers)),
            "entities": sum(layer > 0 for record_layers in layers for layer in record_layers),
            "depth": max((layer + 1 for record_layers in layers for layer in record_layers), default=0),
        },
        "scored_by_strings": any(map(is_string_annotated, records)),
    }


def type_pair(record: Record, relation: Record) -> tuple[str, str, str]:
    """Return the types of a relation's head, of the relation, and of its tail."""
    return record["entities"][relation["head"]]["type"], relation["type"], record["entities"][relation["tail"]]["type"]
