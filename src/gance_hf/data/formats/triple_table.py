"""A CSV of triples: the columns text, subject, relation and object, and optionally subject_type and object_type."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ...errors import DataError
from ..record import Changes, Record
from ..tables import csv_rows, find_header
from ..triples import TRIPLE_KEYS, locate_triples

COLUMNS = ("text", *TRIPLE_KEYS)

FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
"""The start of a cell that is written with an apostrophe before it, so that spreadsheets do not run it."""


def recognises(path: Path, head: bytes) -> bool:
    is_json = head.lstrip().startswith((b"{", b"["))
    named = find_header(head.decode(errors="replace").split("\n"), COLUMNS)
    return not is_json and (bool(named) or bool({".csv", ".tsv"} & set(map(str.lower, path.suffixes))))


def read_rows(path: Path, changes: Changes) -> Iterator[tuple[str, Record]]:
    """Yield one record for each distinct text. A row without a triple gives a text that holds none."""
    groups = defaultdict(list)
    for place, cells in csv_rows(path, COLUMNS):
        row = {
            key.casefold(): cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell for key, cell in cells.items()
        }
        empty = [key for key in COLUMNS if not row[key].strip()]
        if empty and empty != list(TRIPLE_KEYS):
            raise DataError(f'{place}: "{empty[0]}" is empty; each row needs its text, and a whole triple or none')
        groups[row["text"]].append((place, row))
    for text, rows in groups.items():
        stated = [row for _, row in rows if row["relation"].strip()]
        triples = [(row["subject"], row["relation"], row["object"]) for row in stated]
        types = [(row[key], row.get(f"{key}_type", "").strip()) for row in stated for key in ("subject", "object")]
        place, first = rows[0]
        yield place, ({"id": first["id"]} if first.get("id") else {}) | locate_triples(text, triples, changes, types)
