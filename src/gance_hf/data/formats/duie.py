"""Baidu's DuIE 1 and 2, and CMeIE: `text`, and `spo_list` of subject, predicate and object with their types."""

from collections.abc import Mapping
from typing import Any

from ..changes import Changes
from ..fields import field, located, other_fields
from ..record import Record
from ..triples import Triple, locate_triples
from .casrel import as_triple

_MAIN_SLOT = "@value"


def recognises(row: Mapping[str, Any]) -> bool:
    return row.get("spo_list") is not None


def to_record(row: Mapping[str, Any], changes: Changes) -> Record:
    triples: list[Triple] = []
    types: list[tuple[str, str | None]] = []
    for index, item in enumerate(field(row, "spo_list", list)):
        if isinstance(item, list):  # as many repositories convert it
            triples.append(as_triple(item, f"spo_list[{index}]"))
            continue
        with located(f"spo_list[{index}]"):
            subject, predicate = field(item, "subject", str), field(item, "predicate", str)
            objects, object_types = _slots(item.get("object")), _slots(item.get("object_type"))
            field(objects or item, _MAIN_SLOT if objects else "object", str)
            types.append((subject, _type(item, "subject_type")))
            for slot in objects:
                name = field(objects, slot, str)
                triples.append((subject, predicate if slot == _MAIN_SLOT else f"{predicate}_{slot}", name))
                types.append((name, _type(object_types, slot)))
                if slot != _MAIN_SLOT:
                    changes["further slots of an object read as triples of the type PREDICATE_SLOT"] += 1
    # `postag` is the corpus's own tagging, which raw text would lack.
    return other_fields(row, "spo_list", "postag") | locate_triples(field(row, "text", str), triples, changes, types)


def _type(item: Mapping[str, Any], key: str) -> str | None:
    return None if item.get(key) is None else str(field(item, key, str))


def _slots(value: Any) -> dict[str, Any]:
    """DuIE 2 gives an object as slots, and DuIE 1 as a string."""
    slots = value if isinstance(value, Mapping) else {_MAIN_SLOT: value}
    return {slot: filler for slot, filler in slots.items() if filler is not None}
