"""The record: one layout for annotations, predictions and `datasets` rows."""

import re
import reprlib
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from ..errors import DataError
from .changes import Changes
from .fields import each, field

type Record = dict[str, Any]
type Span = tuple[int, int]

UNTYPED = "Entity"

_NO_RELATION = re.compile(r"none|na|n/a|no|(no|not)[ _-]?(rel|relation|related)|unrelated", re.IGNORECASE)

# A type or relations under another key must not pass for an untyped entity or a record without relations.
_NAMES_A_TYPE = re.compile(r"label|type|tag|class|category|^entity(_group)?$", re.IGNORECASE)
_NAMES_RELATIONS = re.compile(r"rels?|relation(s|ships?)?|links|triples", re.IGNORECASE)


def segmented_text(record: Mapping[str, Any]) -> Record:
    """Return only the text, with any segmentation of its own: all that extraction reads."""
    return {key: record[key] for key in ("text", "words", "sentences") if key in record}


def offset_pairs(record: Mapping[str, Any], key: str) -> list[Span] | None:
    """Return a record's own `words` or `sentences`. A field of that name which holds anything else is the user's."""
    pairs = record.get(key)
    if not (isinstance(pairs, list) and pairs and all(map(is_offset_pair, pairs))):
        return None
    offsets = [0, *chain.from_iterable(pairs), len(record["text"])]
    if offsets != sorted(offsets):
        raise DataError(f'"{key}" must be spans of the text, in order and not overlapping; found {reprlib.repr(pairs)}')
    return [(start, end) for start, end in pairs]


def check_text(row: Any) -> None:
    """Raise unless the row has a text, and any segmentation of its own fits that text."""
    field(row, "text", str)
    for key in ("words", "sentences"):
        offset_pairs(row, key)


def is_offset_pair(pair: Any) -> bool:
    return isinstance(pair, (list, tuple)) and len(pair) == 2 and isinstance(pair[0], int) and isinstance(pair[1], int)


def checked_entities(row: Mapping[str, Any]) -> list[Record]:
    """Return the row's entities, in their order, each with a valid span and type."""
    check_text(row)
    return each(row, "entities", lambda entity: _checked_entity(entity, row["text"]))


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
    untyped = entity.get("type") is None and not any(map(_NAMES_A_TYPE.search, entity.keys() - {"type"}))
    return {**entity, "start": start, "end": end, "type": UNTYPED if untyped else _type_name(entity)}


def _checked_relation(relation: Any, entity_count: int) -> Record:
    ends = {key: field(relation, key, int) for key in ("head", "tail")}
    for key, index in ends.items():
        if not 0 <= index < entity_count:
            raise DataError(f'"{key}" is {index}, but the record has {entity_count} entities, counted from 0')
    return {**relation, **ends, "type": _type_name(relation)}


def _type_name(item: Mapping[str, Any]) -> str:
    name = unicodedata.normalize("NFC", field(item, "type", str).strip())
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

    if "relations" not in row and (misnamed := [k for k in row if _NAMES_RELATIONS.fullmatch(str(k)) and row[k]]):
        raise DataError(f'the row has "{misnamed[0]}" but no "relations"; rename it, or add "relations": []')
    relations: dict[tuple[int, int, str], Record] = {}
    stated = row.get("relations") is not None
    for relation in each(row, "relations", lambda item: _checked_relation(item, len(entities))) if stated else ():
        head, tail = new_index[relation["head"]], new_index[relation["tail"]]
        if means_no_relation(relation["type"]):
            changes[f'relations labelled "{relation["type"]}" left out, as meaning no relation'] += 1
        elif (head, tail, relation["type"]) in relations:
            changes["repeated relations merged"] += 1
        else:
            relations[head, tail, relation["type"]] = {**relation, "head": head, "tail": tail}
    return {**row, "entities": kept_entities, "relations": list(relations.values())}


def _trim(entity: Record, text: str, changes: Changes) -> None:
    span = text[entity["start"] : entity["end"]]
    trimmed = span.strip()
    if trimmed != span:
        changes["spans trimmed of white space"] += 1
        entity["start"] += span.index(trimmed)
        entity["end"] = entity["start"] + len(trimmed)
        if "text" in entity:
            entity["text"] = trimmed


def means_no_relation(label: str) -> bool:
    return bool(_NO_RELATION.fullmatch(label))


def mention(record: Mapping[str, Any], entity: Mapping[str, Any]) -> str:
    return str(record["text"][entity["start"] : entity["end"]])


def marked_symmetric(records: list[Record]) -> set[str]:
    """Return the relation types that any record marks with `"symmetric": true`."""
    return {r["type"] for record in records for r in record["relations"] if r.get("symmetric") is True}


def symmetric_in(records: list[Record], named: str | Iterable[str]) -> frozenset[str]:
    """Return the relation types without a direction: those `named`, and those that any record marks."""
    return frozenset({*name_list(named), *marked_symmetric(records)})


def name_list(names: str | Iterable[str]) -> list[str]:
    """Return type names as a list. A lone string is one name, not its letters."""
    return [names] if isinstance(names, str) else list(names)
