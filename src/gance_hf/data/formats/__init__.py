"""Annotation formats: one module for each, and one line in a table below.

A file is first cut into rows, by a layout of `LAYOUTS` or else as JSON. Its rows then become records, by the first
format of `ROW_FORMATS` that recognises any of them.
"""

from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol

from ...errors import DataError
from ..changes import Changes
from ..fields import located
from ..record import Record
from . import (
    ade,
    brat,
    casrel,
    cotype,
    doccano,
    duie,
    dygie,
    label_studio,
    multihead,
    native,
    parquet,
    prodigy,
    spert,
    triple_table,
)


class Layout(Protocol):
    def recognises(self, path: Path, head: bytes) -> bool:
        """Whether the file has this layout. `head` is its first few thousand bytes, unzipped and without a BOM."""

    def read_rows(self, path: Path, changes: Changes) -> Iterable[tuple[str, Any]]:
        """Yield each row with its place, such as "file, line 3". A row may already be a record."""


class RowFormat(Protocol):
    def recognises(self, row: Mapping[str, Any]) -> bool:
        """Whether the row bears a mark that no format further down the table has."""

    def to_record(self, row: Mapping[str, Any], changes: Changes) -> Record | None:
        """Return a record that bears no such mark, or `None` to leave the row out. `changes` counts what is altered."""


LAYOUTS: dict[str, Layout] = {
    "brat": brat,
    "parquet": parquet,
    "multihead": multihead,
    "ade": ade,
    "csv": triple_table,
}

ROW_FORMATS: dict[str, RowFormat] = {
    "jsonl": native,
    "label-studio": label_studio,
    "prodigy": prodigy,
    "doccano": doccano,
    "dygie": dygie,
    "casrel": casrel,
    "duie": duie,
    "cotype": cotype,
    "spert": spert,
}

VERSIONS = {"label-studio": label_studio.version, "prodigy": prodigy.version}
"""Formats in which several rows may annotate one text. Each function gives a row's task and rank, or `None`."""

FORMAT_NAMES = sorted([*LAYOUTS, *ROW_FORMATS])


def recognise_rows(rows: Iterable[Any], predictions: bool = False) -> str:
    """Name the format of a file's rows. Without the mark of any, they are records.

    Records that also hold an annotation tool's spans are ambiguous, unless they are known to be `predictions`.
    """
    objects = [row for row in rows if isinstance(row, Mapping)]
    if all("text" in row and row.get("entities") == row.get("relations") == [] for row in objects):
        # An export that nobody has worked on, or predictions that found nothing and bear only their input's marks.
        return "doccano" if not predictions and any(map(doccano.recognises, objects)) else "jsonl"
    name = next((name for name, form in ROW_FORMATS.items() if any(map(form.recognises, objects))), "jsonl")
    if name == "jsonl" and any(spert.recognises(r) and r.get("entities") and not native.recognises(r) for r in objects):
        return "spert"  # which lets the records among its rows pass
    if name == "jsonl" and not predictions:
        for tool in ("prodigy", "doccano"):
            if any(native.recognises(row) and ROW_FORMATS[tool].recognises(row) for row in objects):
                raise DataError(
                    f'the rows hold both "entities" and {tool}\'s annotations; '
                    f"say which to read with --format jsonl or --format {tool}"
                )
    return name


def prepared_rows(rows: list[tuple[str, Any]], format: str, changes: Changes) -> list[tuple[str, Any]]:
    """Settle what one row alone cannot tell."""
    rows = _best_versions(rows, format, changes)
    return label_studio.with_shown_field(rows) if format == "label-studio" else rows


def _best_versions(rows: list[tuple[str, Any]], format: str, changes: Changes) -> list[tuple[str, Any]]:
    """Keep, of the rows that annotate one text, the highest in rank; of equals, the last."""
    if format not in VERSIONS:
        return rows
    best: dict[Hashable, tuple[tuple[float, ...], int]] = {}
    for index, (place, row) in enumerate(rows):
        with located(place):
            task, rank = (isinstance(row, Mapping) and VERSIONS[format](row)) or (index, ())
        if task in best:
            changes["annotations left out for a reviewed or later one of the same text"] += 1
        best[task] = max((rank, index), best.get(task, (rank, index)))
    return [rows[index] for _, index in best.values()]
