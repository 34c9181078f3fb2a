"""Inputs for extraction: strings, rows and files, with or without annotations."""

import logging
import re
import reprlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..errors import DataError
from .bad_rows import BadRow, unless_all_bad
from .changes import Changes
from .fields import field, other_fields
from .files import (
    JSON_KINDS,
    STANDARD_INPUT,
    check_decoded,
    file_kind,
    json_rows,
    numbered_lines,
    read_text,
    visible_files,
)
from .formats import ROW_FORMATS, parquet, recognise_rows, spert
from .record import Record, check_text, checked_entities
from .segmentation import check_length
from .tables import csv_rows
from .triples import is_string_annotated

logger = logging.getLogger(__name__)

_TEXT_KINDS = (".txt", ".md", ".text")
_TABLE_KINDS = (".csv", ".tsv")
_SNIFFED_LINES = 20
_OPENS_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')


def checked_input(item: Any, given_types: Collection[str] | None = None) -> Record:
    """Return a string or row as a record without annotations.

    With `given_types`, the row's entities are kept, and each must have one of those types.
    """
    if isinstance(item, str):
        item = {"text": item}
    if not isinstance(item, Mapping):
        raise DataError(f'expected a string or a record with "text", found {reprlib.repr(item)}')
    record = _bare(item) if given_types is None else _with_entities(item, given_types)
    check_text(record)
    check_length(record["text"])
    return other_fields(record, "relations", *(["triples"] if is_string_annotated(record) else []))


def _bare(row: Mapping[str, Any]) -> Record:
    record = other_fields(row, "entities")
    if spert.recognises(record):
        try:
            record |= spert.to_record(record, Changes())
        except DataError:
            # Tokens that do not fit the row's text are just another field.
            if record.get("text") is None:
                raise
    return record


def _with_entities(row: Mapping[str, Any], types: Collection[str]) -> Record:
    converted = ROW_FORMATS[recognise_rows([row], predictions=True)].to_record(row, Changes())
    record = {**row, **(converted or {"entities": []})}
    record["entities"] = checked_entities(record)
    if unknown := sorted({entity["type"] for entity in record["entities"]} - set(types)):
        raise DataError(f"the given entities have the types {unknown}, but the model knows {list(types)}")
    return record


def input_files(paths: Iterable[Path]) -> list[Path]:
    """Return the files that `paths` name. A folder stands for the .txt files in and below it."""
    files = []
    for path in paths:
        if path != STANDARD_INPUT and not path.exists():
            raise DataError(f"{path}: No such file or directory")
        held = visible_files(path) if path.is_dir() else [path]
        found = [file for file in held if file == path or file_kind(file) == ".txt"]
        if not found:
            raise DataError(f"{path}: the folder holds no .txt files")
        if len(found) < len(held):
            logger.warning("%s: %d files that do not end in .txt left out", path, len(held) - len(found))
        files += found
    return files


def read_inputs(
    files: Iterable[Path], text_column: str = "text", given_types: Collection[str] | None = None
) -> Iterator[Record]:
    """Stream checked inputs: one for a text file, and one for each row of any other. Some may be `BadRow`s."""

    def records_of(file: Path) -> Iterator[Record]:
        if file_kind(file) in _TEXT_KINDS:
            return iter([_text_file(file, given_types)])
        return unless_all_bad(_checked(*row, text_column, given_types) for row in _rows(file, text_column))

    return unless_all_bad(chain.from_iterable(map(records_of, files)))


def _text_file(file: Path, given_types: Collection[str] | None) -> Record:
    try:
        return _checked(str(file), {"id": str(file), "text": read_text(file)}, "text", given_types)
    except DataError as error:
        if not file.is_file():
            raise
        return BadRow.of({"id": str(file)}, error)


def _checked(place: str, row: Any, text_column: str, given_types: Collection[str] | None) -> Record:
    if isinstance(row, BadRow):
        return row
    try:
        return checked_input(row if text_column == "text" else _with_text(row, text_column), given_types)
    except DataError as error:
        is_other_format = text_column == "text" and isinstance(row, Mapping) and "text" not in row
        hint = "; `gance convert` turns any known format of annotations into records"
        return BadRow.of(row, DataError(f"{place}: {error}{hint * is_other_format}"))


def _rows(file: Path, text_column: str) -> Iterable[tuple[str, Any]]:
    kind, lines = file_kind(file), numbered_lines(file, tolerant=True)
    if kind == ".parquet":
        return parquet.read_rows(file, Changes())
    if kind in _TABLE_KINDS:
        return csv_rows(file, [text_column], tolerant=True)
    if kind in JSON_KINDS:
        return json_rows(file, tolerant=True)
    if kind and file != STANDARD_INPUT:
        kinds = ", ".join([*_TEXT_KINDS, *JSON_KINDS, *_TABLE_KINDS, ".parquet"])
        raise DataError(f"{file}: expected a folder, or a file ending in {kinds}")
    opening = list(islice(lines, _SNIFFED_LINES))
    lines = chain(opening, lines)
    if _OPENS_JSON.match("".join(line for _, line in opening)):
        return json_rows(file, lines, tolerant=True)
    if text_column != "text":
        return csv_rows(file, [text_column], lines, tolerant=True)
    return [(str(file), {"id": str(file), "text": check_decoded("".join(line for _, line in lines), file, 1)})]


def _with_text(row: Any, text_column: str) -> Record:
    text = field(row, text_column, str)
    if row.get("text") not in (None, text):
        raise DataError(f'the row has "text" as well as "{text_column}", and would lose it; rename it')
    return {**row, "text": text}
