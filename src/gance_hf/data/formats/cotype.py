"""CoType's JSON Lines, as used for NYT11: `sentText`, `entityMentions` and `relationMentions`."""

from collections.abc import Mapping
from typing import Any

from ..changes import Changes
from ..fields import each, field, other_fields
from ..record import Record
from ..triples import locate_triples


def recognises(row: Mapping[str, Any]) -> bool:
    return row.get("sentText") is not None


def to_record(row: Mapping[str, Any], changes: Changes) -> Record:
    """A mention's `start` is not an offset into the text, so mentions are located by their strings."""
    triples = each(
        row, "relationMentions", lambda m: (field(m, "em1Text", str), field(m, "label", str), field(m, "em2Text", str))
    )
    types = []
    if row.get("entityMentions") is not None:
        types = each(row, "entityMentions", lambda m: (field(m, "text", str), field(m, "label", str)))
    record = locate_triples(field(row, "sentText", str), triples, changes, types)
    return other_fields(row, "sentText", "entityMentions", "relationMentions") | record
