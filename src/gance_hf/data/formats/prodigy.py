"""Prodigy's JSON Lines, from `db-out`: `spans`, `relations` between spans or tokens, and an `answer`."""

from collections.abc import Hashable, Mapping
from typing import Any

from ...errors import DataError
from ..changes import Changes
from ..fields import field, labels_field, located, object_field, placed_items
from ..record import Record, Span
from .regions import Region, RegionLink, as_record, json_region, own_fields

_ANSWERS = ("accept", "reject", "ignore")
_TOOL_KEYS = (
    *("text", "spans", "relations", "tokens", "answer", "versions", "sessions", "view_id", "_view_id", "_is_binary"),
    *("_input_hash", "_task_hash", "_session_id", "_annotator_id", "_timestamp"),
)
# These interfaces ask about one suggestion or the whole text, so what is unmarked may still be an entity.
_PARTIAL_VIEWS = ("ner", "spans", "pos", "dep", "text", "classification", "choice")


def recognises(row: Mapping[str, Any]) -> bool:
    return row.get("answer") in _ANSWERS or row.get("_input_hash") is not None


def version(row: Mapping[str, Any]) -> tuple[Hashable, tuple[float, ...]] | None:
    """Every annotator's answer to a text is a row. A review outranks the others, even if it rejects.

    An answer that covers relations outranks one that does not.
    """
    reviewed = row.get("_view_id") == "review"
    if row.get("_input_hash") is None or (_reason_to_skip(row) and not (reviewed and row.get("answer") == "reject")):
        return None
    time = 0 if row.get("_timestamp") is None else field(row, "_timestamp", int)
    return (str(row["_input_hash"]), field(row, "text", str)), (reviewed, row.get("relations") is not None, time)


def _reason_to_skip(row: Mapping[str, Any]) -> str | None:
    if row.get("answer") is None:
        return "tasks without an answer"
    if row["answer"] != "accept":
        return f'tasks answered "{row["answer"]}"'
    view = row.get("view_id" if row.get("_view_id") == "review" else "_view_id")
    if view in _PARTIAL_VIEWS:
        return f'answers from the "{view}" interface, which does not mark every span,'
    return None


def to_record(row: Mapping[str, Any], changes: Changes) -> Record | None:
    if reason := _reason_to_skip(row):
        changes[f"{reason} left out"] += 1
        return None
    regions: list[Region] = []
    ids: dict[Hashable, str] = {}

    def add(region: Region) -> None:
        regions.append(region)
        span = region.fragments[0]
        for key in ((span, *region.labels), (span,), span[1]):
            ids.setdefault(key, region.place)

    def argument(place: str, relation: Any, role: str) -> str:
        """Return the id of the span at one end of a relation. A token outside all spans becomes one."""
        if isinstance(relation, Mapping) and relation.get(f"{role}_span") is not None:
            region = _region(f"{place}: {role}_span", object_field(relation, f"{role}_span"))
            keys: list[Hashable] = [(region.fragments[0], *region.labels), (region.fragments[0],)]
        else:
            token = _token(row, field(relation, role, int))
            region = Region(f"{place}: {role}", [token], None, f"{place}: {role}", [])
            keys = [(token,), token[1]]  # a span is named by its last token
        if not any(key in ids for key in keys):
            changes['relation arguments that are not in "spans" added as entities'] += 1
            add(region)
        return next(ids[key] for key in keys if key in ids)

    for place, span in placed_items(row, "spans"):
        with located(place):
            if isinstance(span, Mapping) and span.get("answer") in _ANSWERS[1:]:
                changes["spans that were not accepted left out"] += 1
            else:
                add(_region(place, span))
    links = []
    for place, relation in placed_items(row, "relations"):
        with located(place):
            head, tail = argument(place, relation, "head"), argument(place, relation, "child")
            links.append(RegionLink(place, head, tail, labels_field(relation, "label")))
    return own_fields(row, changes, *_TOOL_KEYS) | as_record(field(row, "text", str), regions, links, changes)


def _region(place: str, span: Any) -> Region:
    return json_region(place, span, place, "start", "end", "label")


def _token(row: Mapping[str, Any], index: int) -> Span:
    tokens = [] if row.get("tokens") is None else field(row, "tokens", list)
    if not 0 <= index < len(tokens):
        raise DataError(f'it names token {index}, but the task has {len(tokens)} "tokens", counted from 0')
    return field(tokens[index], "start", int), field(tokens[index], "end", int)
