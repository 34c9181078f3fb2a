"""Turn annotated files, folders and rows into checked records."""

import logging
import os
import re
import reprlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..errors import DataError, UsageError
from .changes import Changes, summarise_changes
from .fields import located
from .files import JSON_KINDS, file_head, file_kind, json_rows, visible_files, without_kind
from .formats import FORMAT_NAMES, LAYOUTS, ROW_FORMATS, brat, prepared_rows, recognise_rows
from .frames import is_table, plain_row, rows_of
from .record import Record, checked_record

logger = logging.getLogger(__name__)

type Annotations = str | os.PathLike[str] | Iterable[Mapping[str, Any]]
"""A file, a folder, a `datasets.Dataset`, a DataFrame, or any other rows."""

_LABEL_LIST = re.compile(r"(^|[_.-])(types|rel2id|schemas?)\.json$")
_SPLIT = re.compile(r"(?<![a-z])(train|dev|valid|val|test)(?:ing|ation)?(?![a-z])", re.IGNORECASE)


class _Checked(list[Record]):
    """Records that were read already. Reading them again could take their users' fields for a format's marks."""


def read_records(
    source: Annotations, name: str = "annotations", format: str | None = None, predictions: bool = False
) -> list[Record]:
    """Read and check every record of `source`, and log one summary of what had to change.

    Errors give the file and line, or else `name` and the row's index. In `predictions`, the
    annotations of another format that a record carries along are its input's.
    """
    if isinstance(source, _Checked):
        return source
    if format not in (None, *FORMAT_NAMES):
        raise UsageError(f"format must be one of {', '.join(FORMAT_NAMES)}, not {format!r}")
    if isinstance(source, Mapping) and not is_table(source):
        raise DataError(f'{name}: expected a list of records or one split, such as data["train"], not a mapping')
    changes = Changes()
    if not isinstance(source, str | os.PathLike):
        rows = [(f"{name}[{index}]", plain_row(row)) for index, row in enumerate(rows_of(source))]
        records = _records(name, rows, format, predictions, changes)
    else:
        name, path = str(source), Path(source)
        files = _annotation_files(path, format, changes) if path.is_dir() else [brat.annotation_file(path)]
        records, texts = [], set[str]()
        for file in files:
            found = _records(str(file), _rows(file, format, changes), format, predictions, changes)
            changes["texts that an earlier file holds too, kept in both versions"] += sum(
                r["text"] in texts for r in found
            )
            texts.update(record["text"] for record in found)
            records += found
        if not records:
            raise DataError(f"{name}: no records found" + (f" ({summarise_changes(changes)})" if +changes else ""))
    if summary := summarise_changes(changes):
        logger.warning("%s: %s", name, summary)
    return _Checked(records)


def _annotation_files(folder: Path, format: str | None, changes: Changes) -> list[Path]:
    """Return a folder's annotation files. Those that only accompany one, as brat's texts do, are not counted."""
    files = visible_files(folder)
    chosen = [
        file
        for file in files
        if (_layout(file) == format if format in LAYOUTS else _layout(file) or file_kind(file) in JSON_KINDS)
        and not _LABEL_LIST.search(file.name)
    ]
    # A brat file is one document, so its name says nothing of splits.
    names = {str((file.parent if file_kind(file) == ".ann" else file).relative_to(folder)) for file in chosen}
    splits = {match.lower() for name in names for match in _SPLIT.findall(name)}
    if "train" in splits and len(splits) > 1:
        raise DataError(f"{folder}: the folder holds several splits ({', '.join(sorted(splits))}); name one of them")
    stems = {without_kind(file) for file in chosen}
    if others := [file.name for file in files if without_kind(file) not in stems and file.suffix != ".conf"]:
        changes[f"files without annotations left out ({', '.join(others[:3])}{', ...' * (len(others) > 3)})"] += len(
            others
        )
    return chosen


def _layout(file: Path) -> str | None:
    head = file_head(file)
    return next((name for name, layout in LAYOUTS.items() if layout.recognises(file, head)), None)


def _rows(file: Path, format: str | None, changes: Changes) -> list[tuple[str, Any]]:
    layout = format if format in LAYOUTS else _layout(file)
    return list(LAYOUTS[layout].read_rows(file, changes) if layout else json_rows(file))


def _records(
    source: str, rows: list[tuple[str, Any]], format: str | None, predictions: bool, changes: Changes
) -> list[Record]:
    with located(source):
        name = format if format in ROW_FORMATS else recognise_rows((row for _, row in rows), predictions)
    row_format = ROW_FORMATS[name]
    records = []
    for place, row in prepared_rows(rows, name, changes):
        with located(place):
            if not isinstance(row, Mapping):
                raise DataError(f"expected an object, found {reprlib.repr(row)}")
            if (record := row_format.to_record(row, changes)) is not None:
                records.append(checked_record(record, changes))
    return records
