"""CasRel's JSON, as used for NYT and WebNLG: `text`, and `triple_list` of [subject, relation, object]."""

import reprlib
from collections.abc import Mapping
from typing import Any

from ...errors import DataError
from ..changes import Changes
from ..fields import field, other_fields
from ..record import Record
from ..triples import Triple, locate_triples


def recognises(row: Mapping[str, Any]) -> bool:
    return row.get("triple_list") is not None


def to_record(row: Mapping[str, Any], changes: Changes) -> Record:
    triples = [as_triple(item, f"triple_list[{n}]") for n, item in enumerate(field(row, "triple_list", list))]
    return other_fields(row, "triple_list") | locate_triples(field(row, "text", str), triples, changes)


def as_triple(item: Any, place: str) -> Triple:
    if not (isinstance(item, list | tuple) and len(item) == 3 and all(isinstance(part, str) for part in item)):
        raise DataError(f"{place}: expected [subject, relation, object] as strings, found {reprlib.repr(item)}")
    return item[0], item[1], item[2]
