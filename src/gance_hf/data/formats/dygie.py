"""DyGIE and PURE JSON Lines: a document as `sentences` of tokens, with inclusive token offsets across sentences."""

import reprlib
from collections.abc import Iterator, Mapping
from itertools import accumulate, pairwise
from typing import Any

from ...errors import DataError
from ..changes import Changes
from ..fields import field, other_fields
from ..record import UNTYPED, Record, is_offset_pair
from . import spert

_UNUSED = {"clusters": "coreference clusters", "events": "sentences' events"}


def recognises(row: Mapping[str, Any]) -> bool:
    marked = row.get("doc_key") is not None or row.get("ner") is not None
    sentences = row.get("sentences")
    return marked and isinstance(sentences, list) and not any(map(is_offset_pair, sentences[:1]))


def to_record(row: Mapping[str, Any], changes: Changes) -> Record | None:
    sentences = field(row, "sentences", list)
    if not all(isinstance(sentence, list) for sentence in sentences):
        raise DataError('"sentences" must be lists of tokens')
    if row.get("ner") is None and row.get("relations") is None:
        changes["documents without annotations left out"] += 1
        return None
    tokens = [token for sentence in sentences for token in sentence]

    entities: list[Record] = []
    entity_at: dict[tuple[int, int], int] = {}

    def add_entity(first: int, last: int, name: str) -> None:
        entity_at.setdefault((first, last), len(entities))
        entities.append({"start": first, "end": last + 1, "type": name})

    for first, last, name in _annotations(row, "ner", 2, len(tokens)):
        add_entity(first, last, name)
    relations = []
    for *offsets, name in _annotations(row, "relations", 4, len(tokens)):
        head, tail = (offsets[0], offsets[1]), (offsets[2], offsets[3])
        for span in (head, tail):
            if span not in entity_at:
                changes['relation arguments that are not in "ner" added as untyped entities'] += 1
                add_entity(*span, UNTYPED)
        relations.append({"head": entity_at[head], "tail": entity_at[tail], "type": name})
    for key, what in _UNUSED.items():
        if isinstance(row.get(key), list) and any(row[key]):
            changes[f"{what} left out"] += sum(map(bool, row[key]))

    record = spert.to_record({"tokens": tokens, "entities": entities, "relations": relations}, changes)
    words, edges = record["words"], pairwise(accumulate(map(len, sentences), initial=0))
    record["sentences"] = [[words[first][0], words[end - 1][1]] for first, end in edges if first < end]
    predicted = [key for key in row if key.startswith("predicted_")]
    changes.update(f'"{key}" fields left out' for key in predicted)
    identity = {"id": row["doc_key"]} if "doc_key" in row else {}
    return identity | other_fields(row, "doc_key", "ner", *_UNUSED, *predicted) | record


def _annotations(row: Mapping[str, Any], key: str, offsets: int, token_count: int) -> Iterator[list[Any]]:
    """Yield the token offsets and the type of each item of each sentence."""
    for number, items in enumerate([] if row.get(key) is None else field(row, key, list)):
        for item in items if isinstance(items, list) else [items]:
            if not (
                isinstance(item, list)
                and len(item) > offsets
                and all(isinstance(offset, int) and 0 <= offset < token_count for offset in item[:offsets])
                and all(first <= last for first, last in zip(item[:offsets:2], item[1:offsets:2], strict=True))
            ):
                raise DataError(
                    f"{key}[{number}]: expected {offsets} offsets among the document's {token_count} tokens and then "
                    f"a type, found {reprlib.repr(item)}"
                )
            yield item[: offsets + 1]
