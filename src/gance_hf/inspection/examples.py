"""Describe records and annotations in a line, so that a user can find them."""

from ..data.record import Record, mention
from ..data.triples import Triple

_CONTEXT_CHARACTERS = 15
_QUOTED_CHARACTERS = 50


def record_name(record: Record, index: int) -> str:
    """Name a record by its number, counted from 1, and by its id: ids need not be unique."""
    return f"record {index + 1}" + ("" if record.get("id") is None else f" (id {_shortened(str(record['id']))})")


def quoted(text: str) -> str:
    return f'"{_shortened(text)}"'


def describe_item(record: Record, item: Record) -> str:
    """Show an entity in its context, or a relation as a triple."""
    if not {"start", "end"} <= item.keys():
        return describe_triple(as_triple(record, item))
    text, start, end = record["text"], item["start"], item["end"]
    before, after = text[max(0, start - _CONTEXT_CHARACTERS) : start], text[end : end + _CONTEXT_CHARACTERS]
    return " ".join(f'{item["type"]} in "{before}[{_shortened(text[start:end])}]{after}"'.split())


def describe_triple(triple: Triple) -> str:
    return f"{quoted(triple[0])} {triple[1]} {quoted(triple[2])}"


def as_triple(record: Record, relation: Record) -> Triple:
    head, tail = (mention(record, record["entities"][relation[end]]) for end in ("head", "tail"))
    return head, relation["type"], tail


def _shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _QUOTED_CHARACTERS else f"{line[:_QUOTED_CHARACTERS]}..."
