"""Inputs for extraction: strings, rows and files, with or without annotations."""

import reprlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..errors import DataError
from .files import STANDARD_INPUT, json_rows, numbered_lines
from .formats import to_record
from .record import Changes, Record, check_text, checked_entities, field, located

_ROW_SUFFIXES = (".jsonl", ".ndjson", ".json")
_TEXT_SUFFIXES = (".txt", ".md", ".text")


def checked_input(item: Any, given_types: Collection[str] | None = None) -> Record:
    """Return a string or row as a record without annotations.

    With `given_types`, the row's entities are kept, and each must have one of those types.
    """
    if isinstance(item, str):
        item = {"text": item}
    if not isinstance(item, Mapping):
        raise DataError(f'expected a string or a record with "text", found {reprlib.repr(item)}')
    dropped = ("entities", "relations") if given_types is None else ("relations",)
    record: Record = {key: value for key, value in item.items() if key not in dropped}
    try:
        record |= to_record(record, Changes())
    except DataError:
        # Tokens that do not fit the row's text are just another field, unless entities count them.
        if given_types is not None or record.get("text") is None:
            raise
    check_text(record)
    if given_types is not None:
        record["entities"] = checked_entities(record)
        if unknown := sorted({entity["type"] for entity in record["entities"]} - set(given_types)):
            raise DataError(f"the given entities have the types {unknown}, but the model knows {list(given_types)}")
    return record


def input_files(paths: Iterable[Path]) -> list[Path]:
    """Return the files that `paths` name. A folder stands for the .txt files in and below it, except hidden ones."""
    files = []
    for path in paths:
        found = sorted(_text_files(path)) if path.is_dir() else [path]
        if not found:
            raise DataError(f"{path}: the folder holds no .txt files")
        files += found
    return files


def _text_files(folder: Path) -> Iterator[Path]:
    for file in folder.rglob("*"):
        hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
        if _suffix(file) == ".txt" and file.is_file() and not hidden:
            yield file


def _suffix(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).suffix


def read_inputs(
    files: Iterable[Path], text_column: str = "text", given_types: Collection[str] | None = None
) -> Iterator[Record]:
    """Stream checked inputs: one for a text file, and one for each row of a JSON file."""
    for file in files:
        for place, row in _rows(file, text_column):
            with located(place):
                yield checked_input(row, given_types)


def _rows(file: Path, text_column: str) -> Iterator[tuple[str, Any]]:
    suffix = _suffix(file)
    if suffix in _TEXT_SUFFIXES or file == STANDARD_INPUT:
        yield str(file), {"id": str(file), "text": "".join(line for _, line in numbered_lines(file))}
    elif suffix in _ROW_SUFFIXES:
        for place, row in json_rows(file):
            if text_column != "text":
                with located(place):
                    text = field(row, text_column, str)
                    if row.get("text") not in (None, text):
                        raise DataError(f'the row has "text" as well as "{text_column}", and would lose it; rename it')
                row = {**row, "text": text}
            yield place, row
    else:
        raise DataError(f"{file}: expected a file ending in {', '.join(_TEXT_SUFFIXES + _ROW_SUFFIXES)}, or a folder")
