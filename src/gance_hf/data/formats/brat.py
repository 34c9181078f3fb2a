"""brat's standoff format: NAME.txt, and NAME.ann with a span, relation, event or note on each line."""

import codecs
import re
import reprlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ...errors import DataError
from ..changes import Changes, encodable
from ..files import file_kind, json_line, json_rows, numbered_lines, read_text, without_kind
from ..record import Record, marked_symmetric
from .brat_config import original_name, stored_name, symmetric_types, write_config
from .offsets import Counting
from .regions import Region, RegionLink, as_record, carried_fields, count_scores

_FIELDS = ".fields"
"""The file that keeps a written record's other fields. It also shows that an empty .ann means "nothing to find"."""

_OFFSETS = r"\d{1,12} +\d{1,12}"
_SYNTAX = {
    "T": (rf"(\S+)\s+(\S+) +({_OFFSETS}(?: *; *{_OFFSETS})*)(?:\s(.*))?", "T1<tab>Type START END<tab>text"),
    "R": (r"(\S+)\s+(\S+) +([^\s:]+):(\S+) +([^\s:]+):(\S+)(?:\t.*)?", "R1<tab>Type Arg1:T1 Arg2:T2"),
    "E": (r"(\S+)\s+[^\s:]+:(\S+)((?: +[^\s:]+:\S+)*)(?: *\t.*)?", "E1<tab>Type:T1 Role:T2"),
    "*": (r"\*\s+(\S+)((?: +\S+)+)(?: *\t.*)?", "*<tab>Type T1 T2"),
}
_UNUSED = {"A": "attributes", "M": "attributes", "N": "normalisations", "#": "notes"}
_EQUIVALENCE_REACH = 20  # all pairs of a large set would take quadratic time
_LINE_PART = re.compile(r"\S(?:[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")
_BYTE_ORDER_MARK = "\ufeff"


def recognises(path: Path, head: bytes) -> bool:
    return file_kind(path) == ".ann"


def annotation_file(path: Path) -> Path:
    """Return the .ann that belongs to a .txt. Any other file stands for itself."""
    return (_companion(path, ".ann") if file_kind(path) == ".txt" else None) or path


def _companion(path: Path, kind: str) -> Path | None:
    candidates = (path.with_name(without_kind(path).name + suffix) for suffix in (kind, f"{kind}.gz", kind.upper()))
    return next(filter(Path.is_file, candidates), None)


def read_rows(path: Path, changes: Changes) -> Iterator[tuple[str, Record]]:
    path = annotation_file(path)
    if file_kind(path) == ".txt":
        raise DataError(f"{path}: there is no {without_kind(path).name}.ann beside it")
    regions, links = _annotations(path, changes)
    fields_file = _companion(path, _FIELDS)
    if not (regions or links or fields_file):
        changes["texts with an empty .ann file left out, as not annotated yet"] += 1
        return
    if not (text_file := _companion(path, ".txt")):
        raise DataError(f"{path}: its text, {without_kind(path).name}.txt, is not beside it")
    text = read_text(text_file)
    with text_file.open("rb") as file:  # brat counts a byte order mark as a character
        counting = Counting(byte_order_mark=file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8)
    fields = _fields(fields_file) if fields_file else {"id": without_kind(path).name}
    yield str(path), fields | as_record(text, regions, links, changes, counting)


def _fields(path: Path) -> Record:
    place, fields = next(json_rows(path), (path, {"id": without_kind(path).name}))
    if not isinstance(fields, dict):
        raise DataError(f"{place}: expected an object, found {reprlib.repr(fields)}")
    return fields


def _lines(path: Path, changes: Changes) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    """Yield the place, kind and parts of each line that bears on entities or relations."""
    for number, line in numbered_lines(path):
        place, line = f"{path}, line {number}", line.strip()
        kind = line[:1]
        if kind in _SYNTAX and (match := re.fullmatch(_SYNTAX[kind][0], line)):
            yield place, kind, match.groups()
        elif re.match(r"#|[AMN]\d", line):
            changes[f"{_UNUSED[kind]} left out"] += 1
        elif line:
            expected = _SYNTAX[kind][1] if kind in _SYNTAX else "an id such as T1, R1 or E1"
            raise DataError(f"{place}: expected {expected}, found {reprlib.repr(line)}")


def _annotations(path: Path, changes: Changes) -> tuple[list[Region], list[RegionLink]]:
    regions, links = [], []
    triggers, relation_ids = {}, set()
    symmetric = symmetric_types(path)
    for place, kind, parts in _lines(path, changes):
        if kind == "T":
            region_id, name, offsets, quote = parts
            fragments = [(int(start), int(end)) for start, end in map(str.split, offsets.split(";"))]
            regions.append(Region(place, fragments, quote, region_id, [original_name(name)]))
        elif kind == "R":
            relation_id, name, first_role, head, second_role, tail = parts
            if (first_role, second_role) == ("Arg2", "Arg1"):
                head, tail = tail, head
            relation_ids.add(relation_id)
            links.append(RegionLink(place, head, tail, [original_name(name)], name in symmetric))
        elif kind == "E":
            event_id, trigger, arguments = parts
            triggers[event_id] = trigger
            changes["events read as their triggers"] += 1
            changes.update("event arguments left out" for _ in arguments.split())
        else:
            links += _equivalences(place, original_name(parts[0]), parts[1].split(), changes)

    kept = [link for link in links if link.head not in relation_ids and link.tail not in relation_ids]
    changes.update("relations that point at relations left out" for _ in links[len(kept) :])
    return regions, [
        replace(link, head=triggers.get(str(link.head), link.head), tail=triggers.get(str(link.tail), link.tail))
        for link in kept
    ]


def _equivalences(place: str, name: str, members: list[str], changes: Changes) -> Iterator[RegionLink]:
    if len(members) > _EQUIVALENCE_REACH + 1:
        changes[f"equivalence sets read as relations from each member to the next {_EQUIVALENCE_REACH}"] += 1
    else:
        changes["equivalence sets read as relations between all their members"] += 1
    for index, head in enumerate(members, 1):
        for tail in members[index : index + _EQUIVALENCE_REACH]:
            yield RegionLink(place, head, tail, [name], symmetric=True)


def write(records: Iterable[Record], path: Path, changes: Changes) -> None:
    """Make a folder that brat opens as a collection. Files are numbered, so that records read back in order."""
    path.mkdir()
    entity_types: set[str] = set()
    relation_types: set[str] = set()
    symmetric: set[str] = set()
    for number, record in enumerate(records, 1):
        readable_id = re.findall(r"[A-Za-z0-9_]+", "" if record.get("id") is None else str(record["id"]))
        _write_document(record, path / "-".join([f"{number:07}", *readable_id])[:80], changes)
        entity_types.update(entity["type"] for entity in record["entities"])
        relation_types.update(relation["type"] for relation in record["relations"])
        symmetric |= marked_symmetric([record])
    escaped = [name for name in entity_types | relation_types if stored_name(name) != name]
    changes.update("type names escaped for brat, which shows them as they were" for _ in escaped)
    write_config(path, entity_types, relation_types, symmetric)


def _write_document(record: Record, stem: Path, changes: Changes) -> None:
    text = encodable(record["text"], changes)
    count_scores(record, changes, "entities", "relations")
    # Reading takes one byte order mark off, so a text that begins with one needs a second.
    shift = int(text.startswith(_BYTE_ORDER_MARK))
    text = _BYTE_ORDER_MARK * shift + text
    lines = []
    for number, entity in enumerate(record["entities"], 1):
        # A span's text must fit on its line of the .ann file, so each line of it becomes a fragment.
        fragments = list(_LINE_PART.finditer(text, entity["start"] + shift, entity["end"] + shift))
        offsets = ";".join(f"{fragment.start()} {fragment.end()}" for fragment in fragments)
        quote = " ".join(fragment[0] for fragment in fragments)
        lines.append(f"T{number}\t{stored_name(entity['type'])} {offsets}\t{quote}\n")
    for number, relation in enumerate(record["relations"], 1):
        arguments = f"Arg1:T{relation['head'] + 1} Arg2:T{relation['tail'] + 1}"
        lines.append(f"R{number}\t{stored_name(relation['type'])} {arguments}\n")
    stem.with_suffix(".txt").write_bytes(text.encode())
    stem.with_suffix(".ann").write_bytes("".join(lines).encode())
    stem.with_suffix(_FIELDS).write_bytes(json_line(carried_fields(record, changes)))
