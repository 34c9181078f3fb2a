"""Write records to a file, in a format for programs, spreadsheets, graph tools or annotation tools."""

import logging
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from .data.annotations import Annotations, read_records
from .data.changes import Changes, summarise_changes
from .data.files import file_kind
from .data.filtering import narrow
from .data.formats import brat, doccano, graphml, json_lines, label_studio, parquet, triple_table
from .data.record import Record
from .errors import DataError, UsageError
from .staging import StagedOutput

logger = logging.getLogger(__name__)

WRITERS: dict[str, Callable[[Iterable[Record], Path, Changes], None]] = {
    "jsonl": json_lines.write,
    "parquet": parquet.write,
    "csv": triple_table.write,
    "graphml": graphml.write,
    "brat": brat.write,
    "label-studio": label_studio.write,
    "doccano": doccano.write,
}
"""Each writes checked records to a path, and counts what its format cannot hold."""

FOLDER_FORMATS = ("brat",)
_FORMAT_OF_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet", ".csv": "csv", ".graphml": "graphml"}


def save_annotations(
    records: Annotations, path: str | os.PathLike[str], format: str | None = None, overwrite: bool = False
) -> None:
    """Write annotations or predictions, and log one summary of what the format could not hold.

    Args:
        records: A list, a `Dataset` or any other records, or a file or folder in any known format.
        path: The file to write; for brat, a folder. It appears only once it is whole.
        format: A key of `WRITERS`. By default it follows from the suffix of `path`.
        overwrite: Replace an existing file.

    Example:
        >>> save_annotations(extract(texts), "triples.csv")
    """
    convert(records, None, path, format, overwrite)


def convert(
    source: Annotations,
    source_format: str | None,
    path: str | os.PathLike[str],
    format: str | None,
    overwrite: bool,
    **filters: Any,
) -> None:
    """As `save_annotations`, with the source's format and `narrow`'s filters. The output is checked before reading."""
    format = output_format(path, format)
    output = StagedOutput(path, overwrite)
    output.check_apart_from(
        source if isinstance(source, str | os.PathLike) else None, is_folder=format in FOLDER_FORMATS
    )
    records = read_records(source, "records", source_format)
    narrow(records, **filters)
    with output.writing() as made:
        write_records(records, made, format)


def write_records(records: Iterable[Record], path: Path, format: str) -> None:
    changes = Changes()
    try:
        WRITERS[format](records, path, changes)
    except RecursionError:
        raise DataError(f"a record's fields nest too deeply for {format}; write jsonl, or flatten them") from None
    if summary := summarise_changes(changes):
        logger.warning("%s: %s", path.name, summary)


def output_format(path: str | os.PathLike[str], format: str | None = None) -> str:
    """Return the key in `WRITERS` for an output: `format` if it is given, or else that of its suffix."""
    names = ", ".join(WRITERS)
    format = format or _FORMAT_OF_SUFFIX.get(file_kind(Path(path)))
    if format is None:
        raise UsageError(
            f"cannot tell the format from the name {path}; end it in {', '.join(_FORMAT_OF_SUFFIX)}, "
            f"or name one of {names} with --to (in Python, format=)"
        )
    if format not in WRITERS:
        raise UsageError(f"the output format must be one of {names}, not {format!r}")
    if Path(path).suffix.lower() == ".gz" and format != "jsonl":
        raise UsageError(f"only jsonl is written gzipped, not {format}; leave .gz off {path}")
    return format
