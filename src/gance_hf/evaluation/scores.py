"""The one scorer."""

import reprlib
from collections import Counter
from collections.abc import Iterable
from statistics import fmean
from typing import Any

from ..data.annotations import Annotations, read_records
from ..data.record import Record, marked_symmetric, name_list
from ..errors import DataError

Scores = dict[str, dict[str, Any]]

TASKS = {
    "entities": "Entities",
    "relations_strict": "Relations, strict",
    "relations_boundary": "Relations, boundaries only",
}
MEASURES = ("precision", "recall", "f1")


def score(predictions: Annotations, references: Annotations, symmetric_types: Iterable[str] = ()) -> Scores:
    """Score predicted records against gold records of the same texts, in the same order.

    Args:
        predictions: Records, or a file of them.
        references: Gold records, or a file of them.
        symmetric_types: Relation types that count once, in either direction, besides those marked in the records.

    Returns:
        For each of `entities` (span and type), `relations_strict` (type, and both entities' spans and types) and
        `relations_boundary` (type, and both entities' spans): `micro`, `macro` and `per_type` precision, recall and
        F1, from 0 to 1. `micro` and `per_type` also count the `correct`, `predicted` and `gold` items.

    Example:
        >>> score(extract(test), test)["relations_strict"]["micro"]["f1"]
    """
    predicted, gold = read_records(predictions, "predictions"), read_records(references, "references")
    if len(predicted) != len(gold):
        raise DataError(f"there are {len(predicted)} predicted records for {len(gold)} gold ones")
    for number, (prediction, reference) in enumerate(zip(predicted, gold, strict=True), 1):
        if prediction["text"] != reference["text"]:
            raise DataError(
                f"record {number} has the text {reprlib.repr(prediction['text'])} in the predictions and "
                f"{reprlib.repr(reference['text'])} in the gold; both must have the same texts in the same order"
            )
    return score_records(predicted, gold, name_list(symmetric_types))


def score_records(predictions: list[Record], references: list[Record], symmetric_types: Iterable[str]) -> Scores:
    """As `score`, for records that are already checked and aligned."""
    symmetric = {*symmetric_types, *marked_symmetric(predictions), *marked_symmetric(references)}
    return {
        task: _task_scores(_items(predictions, task, symmetric), _items(references, task, symmetric)) for task in TASKS
    }


def _items(records: list[Record], task: str, symmetric: set[str]) -> set[tuple[Any, ...]]:
    """Return what `task` counts, each item starting with its type."""
    items: set[tuple[Any, ...]] = set()
    keys = ("start", "end") if task == "relations_boundary" else ("type", "start", "end")
    for number, record in enumerate(records):
        entities = [tuple(entity[key] for key in keys) for entity in record["entities"]]
        if task == "entities":
            items.update((*entity, number) for entity in entities)
            continue
        for relation in record["relations"]:
            pair = [entities[relation["head"]], entities[relation["tail"]]]
            items.add((relation["type"], *(sorted(pair) if relation["type"] in symmetric else pair), number))
    return items


def _task_scores(predicted: set[tuple[Any, ...]], gold: set[tuple[Any, ...]]) -> dict[str, Any]:
    groups = (predicted & gold, predicted, gold)
    counts = [Counter(item[0] for item in group) for group in groups]
    per_type = {name: _measures(*(count[name] for count in counts)) for name in sorted(counts[1] | counts[2])}
    return {
        "micro": _measures(*map(len, groups)),
        "macro": {key: fmean([row[key] for row in per_type.values()] or [0.0]) for key in MEASURES},
        "per_type": per_type,
    }


def _measures(correct: int, predicted: int, gold: int) -> dict[str, float]:
    return {
        "precision": correct / predicted if predicted else 0.0,
        "recall": correct / gold if gold else 0.0,
        "f1": 2 * correct / (predicted + gold) if correct else 0.0,
        "correct": correct,
        "predicted": predicted,
        "gold": gold,
    }
