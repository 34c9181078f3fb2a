"""Annotation formats. Each module turns a row of its format into a record; `FORMATS` lists them."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..record import Changes, Record
from . import spert


class Format(NamedTuple):
    recognises: Callable[[Mapping[str, Any]], bool]
    to_record: Callable[[Mapping[str, Any], Changes], Record]


FORMATS = {
    "spert": Format(spert.recognises, spert.to_record),
}


def to_record(row: Any, changes: Changes) -> Any:
    """Convert a row of the first format that recognises it. Any other row is taken to be a record already."""
    if isinstance(row, Mapping):
        for candidate in FORMATS.values():
            if candidate.recognises(row):
                return candidate.to_record(row, changes)
    return row
