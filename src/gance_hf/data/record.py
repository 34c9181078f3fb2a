"""The record: one layout for annotations, predictions and `datasets` rows."""

import reprlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from typing import Any

from ..errors import DataError

Record = dict[str, Any]
Span = tuple[int, int]
Changes = Counter[str]
"""What a reader altered, as counts by description."""

UNTYPED = "Entity"


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place`, such as a file and line, before the message of any `DataError`."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{place}: {error}") from None


def field(row: Any, key: str, kind: type) -> Any:
    """Return `row[key]`, which must be a `str`, `int` or `list`."""
    if not isinstance(row, Mapping):
        raise DataError(f'expected an object with "{key}", found {reprlib.repr(row)}')
    if key not in row:
        raise DataError(f'"{key}" is missing (found: {", ".join(map(str, row)) or "no keys"})')
    value = row[key]
    if kind is int and isinstance(value, Real) and not isinstance(value, bool) and value % 1 == 0:
        return int(float(value))
    if kind is not int and isinstance(value, kind):
        return value
    expected = {str: "a string", int: "a whole number", list: "a list"}[kind]
    raise DataError(f'"{key}" must be {expected}, found {reprlib.repr(value)}')


def offset_pairs(record: Mapping[str, Any], key: str) -> list[Span] | None:
    """Return a record's own `words` or `sentences`. A field of that name which holds anything else is the user's."""
    pairs = record.get(key)
    if isinstance(pairs, list) and pairs and all(_is_offset_pair(pair) for pair in pairs):
        return [(start, end) for start, end in pairs]
    return None


def _is_offset_pair(pair: Any) -> bool:
    return isinstance(pair, list | tuple) and len(pair) == 2 and all(isinstance(offset, int) for offset in pair)


def checked_entities(row: Mapping[str, Any]) -> list[Record]:
    """Return the row's entities, in their order, each with a valid span and type."""
    text = field(row, "text", str)
    entities = []
    for index, entity in enumerate(field(row, "entities", list)):
        with located(f"entities[{index}]"):
            entities.append(_checked_entity(entity, text))
    return entities


def _checked_entity(entity: Any, text: str) -> Record:
    start, end = field(entity, "start", int), field(entity, "end", int)
    if not 0 <= start < end <= len(text):
        raise DataError(f"{start}:{end} is not a span of this text; 0 <= start < end <= {len(text)} must hold")
    if text[start:end].isspace():
        raise DataError(f"{start}:{end} holds only white space")
    if entity.get("text") not in (None, text[start:end]):
        raise DataError(
            f"{start}:{end} is {reprlib.repr(text[start:end])}, but the entity's text is "
            f"{reprlib.repr(entity['text'])}; offsets count code points, and the end is exclusive"
        )
    untyped = entity.get("type") is None and "label" not in entity
    return {**entity, "start": start, "end": end, "type": UNTYPED if untyped else _type_name(entity)}


def _checked_relation(relation: Any, entity_count: int) -> Record:
    ends = {key: field(relation, key, int) for key in ("head", "tail")}
    for key, index in ends.items():
        if not 0 <= index < entity_count:
            raise DataError(f'"{key}" is {index}, but the record has {entity_count} entities, counted from 0')
    return {**relation, **ends, "type": _type_name(relation)}


def _type_name(item: Mapping[str, Any]) -> str:
    name: str = field(item, "type", str).strip()
    if not name:
        raise DataError('"type" is empty')
    return name


def checked_record(row: Any, changes: Changes) -> Record:
    """Validate an annotated row. Spans lose white space at their edges and repeats are merged, counted in `changes`."""
    entities = checked_entities(row)
    distinct: dict[tuple[int, int, str], int] = {}
    kept_entities: list[Record] = []
    new_index = []
    for entity in entities:
        _trim(entity, row["text"], changes)
        key = (entity["start"], entity["end"], entity["type"])
        if key in distinct:
            changes["repeated entities merged"] += 1
        else:
            distinct[key] = len(kept_entities)
            kept_entities.append(entity)
        new_index.append(distinct[key])

    relations: dict[tuple[int, int, str], Record] = {}
    for index, relation in enumerate([] if row.get("relations") is None else field(row, "relations", list)):
        with located(f"relations[{index}]"):
            relation = _checked_relation(relation, len(entities))
        head, tail = new_index[relation["head"]], new_index[relation["tail"]]
        if (head, tail, relation["type"]) in relations:
            changes["repeated relations merged"] += 1
        else:
            relations[head, tail, relation["type"]] = {**relation, "head": head, "tail": tail}
    return {**row, "entities": kept_entities, "relations": list(relations.values())}


def _trim(entity: Record, text: str, changes: Changes) -> None:
    mention = text[entity["start"] : entity["end"]]
    trimmed = mention.strip()
    if trimmed != mention:
        changes["spans trimmed of white space"] += 1
        entity["start"] += mention.index(trimmed)
        entity["end"] = entity["start"] + len(trimmed)
        if "text" in entity:
            entity["text"] = trimmed


def marked_symmetric(records: list[Record]) -> set[str]:
    """Return the relation types that any record marks with `"symmetric": true`."""
    return {r["type"] for record in records for r in record["relations"] if r.get("symmetric") is True}
