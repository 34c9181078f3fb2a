"""A CSV of triples: the columns text, subject, relation and object, and optionally subject_type and object_type."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...errors import DataError
from ..changes import Changes, encodable
from ..record import Record, mention
from ..tables import csv_rows, find_header
from ..triples import TRIPLE_KEYS, locate_triples
from .evidence import count_left_out, evidence_spans

COLUMNS = ("text", *TRIPLE_KEYS)

_WRITTEN_COLUMNS = (
    *("id", "subject", "subject_type", "relation", "object", "object_type", "score", "text"),
    *("text_start", "subject_start", "subject_end", "object_start", "object_end"),
)
_EXCEL_CELL_CHARACTERS = 32_767
_NEARBY = 100  # evidence texts to look through; rows without an id all count as one document
type _Row = tuple[str, dict[str, str]]

FORMULA = re.compile(r"'*[\s\x00-\x1f]*[=+\-@＝＋－＠]|'*[\t\r\n]")
"""The start of a cell that is written with an apostrophe before it, so that spreadsheets do not run it."""


def recognises(path: Path, head: bytes) -> bool:
    is_json = head.lstrip().startswith((b"{", b"["))
    named = find_header(head.decode(errors="replace").split("\n"), COLUMNS)
    return not is_json and (bool(named) or bool({".csv", ".tsv"} & set(map(str.lower, path.suffixes))))


def read_rows(path: Path, changes: Changes) -> Iterator[tuple[str, Record]]:
    """Yield one record for each distinct text. A row without a triple gives a text that holds none."""
    groups = defaultdict(list)
    unread: set[str] = set()
    for place, cells in csv_rows(path, COLUMNS):
        row = {
            re.sub("[ -]", "_", key.casefold()): cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell
            for key, cell in cells.items()
        }
        empty = [key for key in COLUMNS if not row[key].strip()]
        if empty and empty != list(TRIPLE_KEYS):
            raise DataError(f'{place}: "{empty[0]}" is empty; each row needs its text, and a whole triple or none')
        unread |= row.keys() - {*_WRITTEN_COLUMNS}
        groups[row["text"].strip()].append((place, row))
    changes[f"columns left out ({', '.join(sorted(unread))})"] += len(unread)
    for rows in _with_contained_evidence(groups, changes):
        stated = [row for _, row in rows if row["relation"].strip()]
        triples = [(row["subject"], row["relation"], row["object"]) for row in stated]
        types = [(row[key], row.get(f"{key}_type", "").strip()) for row in stated for key in ("subject", "object")]
        place, first = rows[0]
        record = locate_triples(first["text"], triples, changes, types)
        yield place, ({"id": first["id"]} if first.get("id") else {}) | record


def _with_contained_evidence(groups: dict[str, list[_Row]], changes: Changes) -> list[list[_Row]]:
    """Give an evidence text the triples of its document's shorter ones that lie in it; they are no negatives there."""
    starts = defaultdict(list)
    for text, rows in groups.items():
        first = rows[0][1]
        if first.get("text_start", "").isdecimal():
            starts[first.get("id")].append((int(first["text_start"]), -len(text), text))
    merged = {text: list(rows) for text, rows in groups.items()}
    for evidence in map(sorted, starts.values()):
        for index, (start, _, outer) in enumerate(evidence):
            for inner_start, _, inner in map(
                evidence.__getitem__, range(index + 1, min(len(evidence), index + _NEARBY))
            ):
                if outer.startswith(inner, inner_start - start):
                    changes["triples repeated in a longer evidence text that holds theirs"] += len(groups[inner])
                    merged[outer] += groups[inner]
    return list(merged.values())


def write(records: Iterable[Record], path: Path, changes: Changes) -> None:
    """Write one row for each relation. Its `text` is the evidence, and all offsets count in the record's text."""
    # Excel takes a file for UTF-8 only if it has a byte order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        csv.writer(stream).writerow(_WRITTEN_COLUMNS)
        table = csv.DictWriter(stream, _WRITTEN_COLUMNS, quoting=csv.QUOTE_NONNUMERIC)
        for record in records:
            _count_left_out(record, changes)
            table.writerows({key: _cell(value, changes) for key, value in row.items()} for row in _triple_rows(record))


def _triple_rows(record: Record) -> Iterator[dict[str, Any]]:
    for relation, (start, end) in zip(record["relations"], evidence_spans(record), strict=True):
        row = {"id": record.get("id"), "relation": relation["type"], "score": relation.get("score")}
        for role, index in (("subject", relation["head"]), ("object", relation["tail"])):
            entity = record["entities"][index]
            row |= {role: mention(record, entity), **{f"{role}_{key}": entity[key] for key in ("type", "start", "end")}}
        yield row | {"text": record["text"][start:end], "text_start": start}


def _cell(value: Any, changes: Changes) -> Any:
    if value is None or isinstance(value, int | float):
        return value
    text = encodable(str(value), changes)
    if len(text) > _EXCEL_CELL_CHARACTERS:
        changes["cells written whole that are longer than Excel can show"] += 1
    return f"'{text}" if FORMULA.match(text) else text


def _count_left_out(record: Record, changes: Changes) -> None:
    related = {relation[end] for relation in record["relations"] for end in ("head", "tail")}
    changes += Changes(
        {
            "records without a relation left out": int(not related),
            "entities in no relation left out": len(record["entities"]) - len(related),
            "marks of a symmetric relation left out": sum(r.get("symmetric") is True for r in record["relations"]),
        }
    )
    count_left_out(record, changes)
