"""This package's own records."""

from collections.abc import Mapping
from typing import Any

from ..record import Changes, Record


def recognises(row: Mapping[str, Any]) -> bool:
    """Know a prediction by its scored entities, since it carries along its input's fields, other formats' marks too."""
    try:
        return bool(row["entities"]) and all(
            "score" in entity and entity["text"] == row["text"][entity["start"] : entity["end"]]
            for entity in row["entities"]
        )
    except (KeyError, TypeError):
        return False


def to_record(row: Mapping[str, Any], changes: Changes) -> Record:
    return dict(row)
