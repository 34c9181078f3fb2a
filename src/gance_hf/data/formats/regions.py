"""What the annotation tools share: labelled regions of a text, and links that name regions by id."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from ...errors import DataError
from ..changes import Changes
from ..fields import field, labels_field, other_fields
from ..record import UNTYPED, Record, Span
from .offsets import CODE_POINTS, Counting, Selection, code_point_spans

UNTYPED_RELATION = "Relation"
ANNOTATED = "gance_annotated"
"""The field that tells a text with nothing to find from one that nobody has opened, which doccano exports alike."""

# Carried along, these would make a corrected record pass for one of another format, with its old annotations.
_OTHER_FORMATS: dict[str, type] = dict.fromkeys(["tokens", "triples", "triple_list", "spo_list"], list) | {
    "sentText": str,
    ANNOTATED: bool,
}


@dataclass(frozen=True)
class Region(Selection):
    id: Hashable
    labels: list[str]


@dataclass(frozen=True)
class RegionLink:
    place: str
    head: Hashable
    tail: Hashable
    labels: list[str]
    symmetric: bool = False


def as_record(
    text: str, regions: list[Region], links: list[RegionLink], changes: Changes, counting: Counting = CODE_POINTS
) -> Record:
    """Return a record with an entity for each label of a region, and a relation for each label of a link."""
    entities: list[Record] = []
    first_entity: dict[Hashable, int] = {}
    span_of: dict[Hashable, Span] = {}
    for region, (start, end) in zip(regions, code_point_spans(text, [*regions], counting, changes), strict=True):
        if span_of.setdefault(region.id, (start, end)) != (start, end):
            raise DataError(f"{region.place}: the id {region.id} already belongs to another span")
        if not text[start:end].strip():
            changes["spans without any text left out"] += 1
            continue
        if len(region.fragments) > 1:
            changes["discontinuous spans read from their first start to their last end"] += 1
        first_entity.setdefault(region.id, len(entities))
        names = _types(region.labels, "spans", UNTYPED, changes)
        entities += [{"start": start, "end": end, "type": name} for name in names]

    relations: list[Record] = []
    for link in links:
        if unknown := [end for end in (link.head, link.tail) if end not in span_of]:
            raise DataError(f"{link.place}: the relation points at {unknown[0]}, but no span has that id")
        if link.head not in first_entity or link.tail not in first_entity:
            changes["relations of spans without any text left out"] += 1
            continue
        pair = {"head": first_entity[link.head], "tail": first_entity[link.tail]}
        for name in _types(link.labels, "relations", UNTYPED_RELATION, changes):
            if link.symmetric:
                changes[f'"{name}" relations without a direction, which make that whole type symmetric'] += 1
            relations.append(pair | {"type": name} | ({"symmetric": True} if link.symmetric else {}))
    return {"text": text, "entities": entities, "relations": relations}


def _types(labels: list[str], what: str, untyped: str, changes: Changes) -> list[str]:
    if not labels:
        changes[f'{what} without a label given the type "{untyped}"'] += 1
    elif len(labels) > 1:
        changes[f"{what} with several labels read once for each"] += 1
    return labels or [untyped]


def own_fields(row: Mapping[str, Any], changes: Changes, *consumed: str) -> Record:
    """Return the user's own fields of a row, which travel through a tool unchanged."""
    fields = other_fields(row, *consumed)
    for key, value in list(fields.items()):
        if key in ("text", "entities", "relations") or isinstance(value, _OTHER_FORMATS.get(key, ())):
            del fields[key]
            if value:
                changes[f'"{key}" fields left out'] += 1
    return fields


def carried_fields(record: Record, changes: Changes) -> Record:
    """Return the fields that a writer hands to the tool besides the text and its annotations."""
    return own_fields(record, changes, "text", "entities", "relations")


def count_scores(record: Record, changes: Changes, *keys: str) -> None:
    """Count the scores in the lists `keys`, for a tool that has no place for them."""
    changes.update("scores left out" for key in keys for item in record[key] if item.get("score") is not None)


def json_region(place: str, item: Any, id: Hashable, start: str, end: str, label: str) -> Region:
    """Read a region from an object, given the keys of its start, its end and its labels."""
    span = field(item, start, int), field(item, end, int)
    quote = None if item.get("text") is None else field(item, "text", str)
    return Region(place, [span], quote, id, labels_field(item, label))
