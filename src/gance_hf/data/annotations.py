"""Turn annotated files and rows into checked records."""

import logging
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..errors import DataError
from .files import json_rows
from .formats import to_record
from .record import Changes, Record, checked_record, located

logger = logging.getLogger(__name__)

Annotations = str | os.PathLike[str] | Iterable[Mapping[str, Any]]
"""A file, a `datasets.Dataset`, or any other rows."""


def read_records(source: Annotations, name: str = "annotations") -> list[Record]:
    """Read and check every record of `source`. Errors give the file and line, or else `name` and the row's index."""
    if isinstance(source, str | os.PathLike):
        records = checked_records(json_rows(Path(source)), str(source))
        if not records:
            raise DataError(f"{source}: the file holds no records")
        return records
    if isinstance(source, Mapping):
        raise DataError(f'{name}: expected a list of records or one split, such as data["train"], not a mapping')
    return checked_records(((f"{name}[{index}]", row) for index, row in enumerate(source)), name)


def checked_records(rows: Iterable[tuple[str, Any]], name: str) -> list[Record]:
    """Convert and check rows that come with their places, and log one summary of what had to change."""
    changes = Changes()
    records = []
    for place, row in rows:
        with located(place):
            records.append(checked_record(to_record(row, changes), changes))
    if changes:
        logger.warning("%s: %s", name, "; ".join(f"{count} {change}" for change, count in changes.items()))
    return records
