"""doccano's JSON Lines: `entities` with `start_offset` and `end_offset`, or `label` of [start, end, type]."""

from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from ..changes import Changes
from ..fields import field, id_field, labels_field, located, placed_items
from ..files import json_line
from ..record import Record, mention
from .offsets import UTF16
from .regions import ANNOTATED, Region, RegionLink, as_record, carried_fields, count_scores, json_region, own_fields

_SPAN_KEYS = ("start_offset", "end_offset", "label")


def recognises(row: Mapping[str, Any]) -> bool:
    spans = row.get(_spans_key(row))
    return _holds_spans(spans) or row.get(ANNOTATED) is True or (spans == [] and isinstance(row.get("Comments"), list))


def _spans_key(row: Mapping[str, Any]) -> str:
    keys = [key for key in ("label", "labels", "entities") if isinstance(row.get(key), list)]
    filled = [key for key in keys if _holds_spans(row[key])]
    return next(iter(filled or [key for key in keys if not row[key]] or keys[::-1]), "entities")


def _holds_spans(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return first.get("start_offset") is not None if isinstance(first, Mapping) else _is_span_triple(first)


def _is_span_triple(item: Any) -> bool:
    return isinstance(item, list | tuple) and len(item) == 3 and isinstance(item[0], int) and isinstance(item[2], str)


def to_record(row: Mapping[str, Any], changes: Changes) -> Record | None:
    text_key = "data" if "data" in row and "text" not in row else "text"  # older exports say "data"
    text, spans_key = field(row, text_key, str), _spans_key(row)
    regions = [_region(place, item) for place, item in placed_items(row, spans_key)]
    # A project without relations leaves alone any that came in with the text, which are not its own.
    own_relations = ("relations",) if spans_key == "entities" or not row.get("entities") else ()
    links = [_link(place, item) for key in own_relations for place, item in placed_items(row, key)]
    if not (regions or links or row.get(ANNOTATED) is True):
        changes["texts without any span left out, as not annotated yet"] += 1
        return None
    changes.update("comments left out" for _ in placed_items(row, "Comments"))
    fields = own_fields(row, changes, text_key, spans_key, *own_relations, "Comments", ANNOTATED)
    return fields | as_record(text, regions, links, changes, UTF16)


def _region(place: str, item: Any) -> Region:
    if _is_span_triple(item):
        item = dict(zip(_SPAN_KEYS, item, strict=True))
    with located(place):
        has_id = isinstance(item, Mapping) and item.get("id") is not None
        return json_region(place, item, id_field(item, "id") if has_id else place, *_SPAN_KEYS)


def _link(place: str, item: Any) -> RegionLink:
    with located(place):
        return RegionLink(place, id_field(item, "from_id"), id_field(item, "to_id"), labels_field(item, "type"))


def write(records: Iterable[Record], path: Path, changes: Changes) -> None:
    """Write the file that a sequence labelling project imports as "JSONL(Relation)"."""
    ids = count(1)  # doccano looks a span up by its id across rows
    with path.open("wb") as file:
        for record in records:
            offsets = UTF16.offsets(record["text"])
            entities = [
                {
                    "id": next(ids),
                    "label": entity["type"],
                    "start_offset": offsets[entity["start"]],
                    "end_offset": offsets[entity["end"]],
                    "text": mention(record, entity),
                }
                for entity in record["entities"]
            ]
            relations = []
            for relation in record["relations"]:
                ends = {"from_id": entities[relation["head"]]["id"], "to_id": entities[relation["tail"]]["id"]}
                relations.append({"id": next(ids), **ends, "type": relation["type"]})
                if relation.get("symmetric"):
                    changes["symmetric relations written with a direction"] += 1
            count_scores(record, changes, "entities", "relations")
            row = {"text": record["text"], "entities": entities, "relations": relations, ANNOTATED: True}
            file.write(json_line(carried_fields(record, changes) | row))
