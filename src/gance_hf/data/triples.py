"""Locate triples that come as strings, without offsets."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import product
from typing import Any

from .changes import Changes
from .record import UNTYPED, Record, Span, means_no_relation, mention
from .segmentation import split_words

type Triple = tuple[str, str, str]
"""Subject, relation type and object."""

TRIPLE_KEYS = ("subject", "relation", "object")


def locate_triples(
    text: str, triples: Iterable[Triple], changes: Changes, types: Iterable[tuple[str, str | None]] = ()
) -> Record:
    """Return a record in which every occurrence of a name is an entity, and each triple joins the two closest.

    The triples stay in the record as `triples`, which marks it as annotated by strings. `types` gives names their
    entity types, and may name entities that are in no triple.
    """
    distinct: dict[Triple, None] = {}
    for subject, relation, target in ((part.strip() for part in triple) for triple in triples):
        if means_no_relation(relation):
            changes[f'triples labelled "{relation}" left out, as meaning no relation'] += 1
        elif not (subject and relation and target):
            changes["triples with an empty part left out"] += 1
        elif (subject, relation, target) in distinct:
            changes["repeated triples merged"] += 1
        else:
            distinct[subject, relation, target] = None

    type_of: dict[str, str] = {}
    for name, kind in dict.fromkeys((name.strip(), kind) for name, kind in types if kind and name.strip()):
        if type_of.setdefault(name, kind) != kind:
            changes["further types of one name left out"] += 1
    names = dict.fromkeys([*(name for subject, _, target in distinct for name in (subject, target)), *type_of])
    places = _places(text, names, changes)
    span_types = {span: type_of.get(name, UNTYPED) for name, spans in places.items() for span in spans}
    index = {span: number for number, span in enumerate(sorted(span_types))}

    relations = []
    for subject, relation, target in distinct:
        if places[subject] and places[target]:
            head, tail = min(product(places[subject], places[target]), key=lambda pair: _distance(*pair))
            relations.append({"head": index[head], "tail": index[tail], "type": relation})
        else:
            changes["triples with a name that is not in the text (not learnt, and scored as missed)"] += 1
    return {
        "text": text,
        "entities": [{"start": start, "end": end, "type": span_types[start, end]} for start, end in index],
        "relations": relations,
        "triples": [dict(zip(TRIPLE_KEYS, triple, strict=True)) for triple in distinct],
    }


def is_string_annotated(record: Mapping[str, Any]) -> bool:
    """Whether the record has `triples` as `locate_triples` leaves them, and not some field of the user's."""
    triples = record.get("triples")
    return isinstance(triples, list) and all(
        isinstance(triple, Mapping) and all(isinstance(triple.get(key), str) for key in TRIPLE_KEYS)
        for triple in triples
    )


def stated_triples(record: Record) -> list[Triple]:
    """Return the triple behind each of a string-annotated record's relations, and then those that were not located."""
    triples = [(triple["subject"], triple["relation"], triple["object"]) for triple in record["triples"]]
    by_spelling = {(_folded(a), name, _folded(b)): (a, name, b) for a, name, b in triples}
    names = [mention(record, entity) for entity in record["entities"]]
    found = [(names[r["head"]], r["type"], names[r["tail"]]) for r in record["relations"]]
    exact = set(triples)
    located = [t if t in exact else by_spelling.get((_folded(t[0]), t[1], _folded(t[2])), t) for t in found]
    return located + sorted(exact.difference(located))


def undecided_relations(record: Record) -> list[Record]:
    """Return the relations that a record annotated by strings neither states nor denies.

    These are its relations between other occurrences of the same names.
    """
    if not is_string_annotated(record):
        return []
    names = [_folded(mention(record, entity)) for entity in record["entities"]]
    occurrences = defaultdict(list)
    for index, name in enumerate(names):
        occurrences[name].append(index)
    stated = {(relation["head"], relation["tail"], relation["type"]) for relation in record["relations"]}
    possible = {
        (other_head, other_tail, name)
        for head, tail, name in stated
        for other_head, other_tail in product(occurrences[names[head]], occurrences[names[tail]])
    }
    return [{"head": head, "tail": tail, "type": name} for head, tail, name in sorted(possible - stated)]


def _places(text: str, names: Iterable[str], changes: Changes) -> Mapping[str, list[Span]]:
    """Find each name: as whole words before parts of words, exactly before loosely, and outside longer names."""
    edges = {offset for word in split_words(text) for offset in word}
    places = {}
    for name in names:
        exact = _find(text, name)
        if not (found := [span for span in exact if edges.issuperset(span)]):
            if found := [span for span in _find_loosely(text, name) if edges.issuperset(span)]:
                changes["names found only by ignoring case and accents"] += 1
            elif found := exact:
                changes["names found only inside longer words"] += 1
        places[name] = found

    longest: dict[int, int] = defaultdict(int)  # for each character, the length of the longest name on it
    for start, end in (span for spans in places.values() for span in spans):
        for position in range(start, end):
            longest[position] = max(longest[position], end - start)
    return {
        name: [span for span in spans if min(longest[span[0]], longest[span[1] - 1]) == span[1] - span[0]] or spans
        for name, spans in places.items()
    }


def _find(text: str, name: str) -> list[Span]:
    spans = []
    start = text.find(name)
    while name and start >= 0:
        spans.append((start, start + len(name)))
        start = text.find(name, start + len(name))
    return spans


def _find_loosely(text: str, name: str) -> list[Span]:
    folded, origin = _folded_with_origins(text)
    return [(origin[start], max(origin[end], origin[end - 1] + 1)) for start, end in _find(folded, _folded(name))]


@lru_cache(maxsize=1)
def _folded_with_origins(text: str) -> tuple[str, list[int]]:
    pieces = [_folded(character) for character in text]
    return "".join(pieces), [position for position, piece in enumerate(pieces) for _ in piece] + [len(text)]


def _folded(text: str) -> str:
    return "".join(part for part in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(part))


def _distance(first: Span, second: Span) -> int:
    return max(first[0], second[0]) - min(first[1], second[1])
