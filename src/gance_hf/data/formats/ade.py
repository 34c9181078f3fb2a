"""The ADE corpus's DRUG-AE.rel: PubMed id, sentence, effect, its offsets, drug and its offsets, between bars."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ...errors import DataError
from ..changes import Changes
from ..files import numbered_lines
from ..record import Record

_ROW = re.compile(r"(\d+)\|(.+)\|([^|]+)\|(\d+)\|\d+\|([^|]+)\|(\d+)\|\d+")
_EFFECT, _DRUG = "Adverse-Effect", "Drug"

type _Mention = tuple[str, int, str]
"""A string, its offset in the abstract, and its type."""


def recognises(path: Path, head: bytes) -> bool:
    return bool(re.match(rb"\s*\d+\|.+\|\d+\|\d+\|[^|]+\|\d+\|\d+\s*$", head, re.MULTILINE))


def read_rows(path: Path, changes: Changes) -> Iterator[tuple[str, Record]]:
    """Yield one record for each sentence, with the relations of all its rows."""
    pairs = defaultdict(list)
    places: dict[tuple[str, str], str] = {}
    for number, line in numbered_lines(path):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        if not (match := _ROW.fullmatch(line.strip())):
            raise DataError(f"{place}: expected id|sentence|effect|start|end|drug|start|end")
        article, text, effect, effect_start, drug, drug_start = match.groups()
        if missing := [name for name in (effect, drug) if name not in text]:
            raise DataError(f"{place}: {missing[0]!r} is not in the sentence")
        places.setdefault((article, text), place)
        pairs[article, text].append(((effect, int(effect_start), _EFFECT), (drug, int(drug_start), _DRUG)))
    for (article, text), place in places.items():
        yield place, {"pubmed_id": article, **_record(text, pairs[article, text], changes)}


def _record(text: str, pairs: list[tuple[_Mention, _Mention]], changes: Changes) -> Record:
    """Offsets count from the abstract's start, which is not given. The sentence starts where most of them fit."""
    mentions = list(dict.fromkeys(mention for pair in pairs for mention in pair))
    found = {name: [m.start() for m in re.finditer(f"(?={re.escape(name)})", text)] for name, _, _ in mentions}
    shifts = [offset - start for name, offset, _ in mentions for start in found[name]]
    shift = max(shifts, key=shifts.count)
    entities = []
    for name, offset, kind in mentions:
        start = min(found[name], key=lambda start: abs(start + shift - offset))
        if start + shift != offset:
            changes["mentions whose offsets do not fit placed at the nearest occurrence"] += 1
        entities.append({"start": start, "end": start + len(name), "type": kind})
    relations = [{"head": mentions.index(a), "tail": mentions.index(b), "type": _EFFECT} for a, b in pairs]
    return {"text": text, "entities": entities, "relations": relations}
