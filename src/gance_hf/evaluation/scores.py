"""The one scorer."""

import logging
import reprlib
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable
from statistics import fmean
from typing import Any

from ..data.annotations import Annotations, read_records
from ..data.record import Record, mention, symmetric_in
from ..data.triples import is_string_annotated, stated_triples
from ..errors import DataError

logger = logging.getLogger(__name__)

type Item = tuple[Any, ...]
type Scores = dict[str, dict[str, Any]]

TASKS = {
    "entities": "Entities",
    "relations_strict": "Relations, strict",
    "relations_boundary": "Relations, boundaries only",
}
MAIN_TASKS = {"entities": "entities", "relations_strict": "relations"}
"""The two tasks that sum a model up, each with the field of a record that it judges."""
MEASURES = ("precision", "recall", "f1")


def score(predictions: Annotations, references: Annotations, symmetric_types: Iterable[str] = ()) -> Scores:
    """Score predicted records against gold records of the same texts.

    Args:
        predictions: Records, or a file of them.
        references: Gold records, or a file of them.
        symmetric_types: Relation types that count once, in either direction, besides those marked in the records.

    Returns:
        For each of `entities` (span and type), `relations_strict` (type, and both entities' spans and types) and
        `relations_boundary` (type, and both entities' spans): `micro`, `macro` and `per_type` precision, recall and
        F1, from 0 to 1. `micro` and `per_type` also count the `correct`, `predicted` and `gold` items. Gold that
        came as triples without offsets is compared by strings.

    Example:
        >>> score(extract(test), test)["relations_strict"]["micro"]["f1"]
    """
    return score_records(*aligned_records(predictions, references), symmetric_types)


def aligned_records(predictions: Annotations, references: Annotations) -> tuple[list[Record], list[Record]]:
    """Read both sides, and return a prediction for each gold record. They are matched by text, repeats in order."""
    predicted = read_records(predictions, "predictions", predictions=True)
    gold = read_records(references, "references")
    by_text: dict[str, deque[Record]] = defaultdict(deque)
    for record in predicted:
        by_text[record["text"]].append(record)
    matched = []
    for number, record in enumerate(gold, 1):
        if not by_text[record["text"]]:
            raise DataError(
                f"gold record {number}, {reprlib.repr(record['text'])}, has no prediction ({len(predicted)} predicted "
                f"records for {len(gold)} gold ones); both must have the same texts"
            )
        matched.append(by_text[record["text"]].popleft())
    if len(predicted) > len(gold):
        logger.warning("%d predicted records have no gold record, and are left out.", len(predicted) - len(gold))
    return matched, gold


def score_records(predictions: list[Record], references: list[Record], symmetric_types: Iterable[str]) -> Scores:
    """As `score`, for records that are already checked and aligned."""
    symmetric = symmetric_in([*predictions, *references], symmetric_types)
    by_strings = [is_string_annotated(record) for record in references]

    def items(records: list[Record], task: str, gold: bool) -> set[Item]:
        return {
            (*item, number)
            for number, record in enumerate(records)
            for item in counted_items(record, task, symmetric, by_strings=by_strings[number], gold=gold)
        }

    return {
        task: _task_scores(items(predictions, task, gold=False), items(references, task, gold=True)) for task in TASKS
    }


def counted_items(record: Record, task: str, symmetric: Collection[str], *, by_strings: bool, gold: bool) -> list[Item]:
    """Return what `task` compares for each of the record's entities or relations, in their order, type first.

    `by_strings` compares names and not spans, and leaves entity types out of relations, as the papers on such data
    do. `gold` triples that are not in the text then follow the relations.
    """
    entities = [
        (entity["type"], mention(record, entity)) if by_strings else (entity["type"], entity["start"], entity["end"])
        for entity in record["entities"]
    ]
    if task == "entities":
        return list(entities)
    links: list[tuple[Any, str, Any]]
    if by_strings and gold:
        links = [((subject,), name, (target,)) for subject, name, target in stated_triples(record)]
    else:
        ends = [entity[1:] if by_strings or task == "relations_boundary" else entity for entity in entities]
        links = [(ends[r["head"]], r["type"], ends[r["tail"]]) for r in record["relations"]]
    return [(name, *(sorted([head, tail]) if name in symmetric else [head, tail])) for head, name, tail in links]


def _task_scores(predicted: set[Item], gold: set[Item]) -> dict[str, Any]:
    groups = (predicted & gold, predicted, gold)
    counts = [Counter(item[0] for item in group) for group in groups]
    per_type = {name: measures(*(count[name] for count in counts)) for name in sorted(counts[1] | counts[2])}
    return {
        "micro": measures(*map(len, groups)),
        "macro": {key: fmean([row[key] for row in per_type.values()] or [0.0]) for key in MEASURES},
        "per_type": per_type,
    }


def measures(correct: int, predicted: int, gold: int) -> dict[str, float]:
    return {
        "precision": correct / predicted if predicted else 0.0,
        "recall": correct / gold if gold else 0.0,
        "f1": 2 * correct / (predicted + gold) if correct else 0.0,
        "correct": correct,
        "predicted": predicted,
        "gold": gold,
    }
