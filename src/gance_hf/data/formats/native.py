"""This package's own records."""

from collections.abc import Mapping
from typing import Any

from ..changes import Changes
from ..record import Record


def recognises(row: Mapping[str, Any]) -> bool:
    """Know a record by its entities, since a prediction carries along its input's fields, other formats' marks too.

    Beside `tokens`, offsets are SpERT's unless the entities quote the text by character.
    """
    try:
        quotes = [(row["text"][entity["start"] : entity["end"]], entity.get("text")) for entity in row["entities"]]
    except KeyError, TypeError:
        return False
    if any("labels" in entity for entity in row["entities"]):
        return False  # Label Studio's JSON-MIN, with a tag named "entities"
    return bool(quotes) and (not isinstance(row.get("tokens"), list) or all(span == quote for span, quote in quotes))


def to_record(row: Mapping[str, Any], changes: Changes) -> Record:
    return dict(row)
