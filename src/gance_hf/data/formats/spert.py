"""SpERT JSON: a sentence as `tokens`, with entities over token offsets, end exclusive."""

from collections.abc import Mapping
from typing import Any

from ...errors import DataError
from ..changes import Changes
from ..fields import each, field, other_fields
from ..record import Record
from . import native

_TREEBANK_ESCAPES = {
    **dict(zip(["-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"], "()[]{}", strict=True)),
    "``": '"“',
    "''": '"”',
}


def recognises(row: Mapping[str, Any]) -> bool:
    return isinstance(row.get("tokens"), list)


def to_record(row: Mapping[str, Any], changes: Changes) -> Record:
    if native.recognises(row) or (row.get("tokens") is None and "text" in row):
        return dict(row)  # a record among SpERT's rows
    tokens = field(row, "tokens", list)
    if not all(isinstance(token, str) for token in tokens):
        raise DataError('"tokens" must be a list of strings')
    text = " ".join(tokens) if row.get("text") is None else field(row, "text", str)
    words = _find_tokens(tokens, text)

    record = other_fields(row, "tokens", "orig_id")
    if row.get("orig_id") is not None:
        record = {"orig_id" if "id" in row else "id": row["orig_id"], **record}
    record |= {"text": text, "words": words, "sentences": [[0, len(text)]]}
    if row.get("entities") is not None:
        record["entities"] = each(row, "entities", lambda entity: _over_characters(entity, words))
    return record


def _find_tokens(tokens: list[str], text: str) -> list[list[int]]:
    words, end = [], 0
    for index, token in enumerate(map(str.strip, tokens)):
        start = end
        while text[start : start + 1].isspace():
            start += 1
        spellings = [token, *_TREEBANK_ESCAPES.get(token, "")]
        found = next((spelling for spelling in spellings if text.startswith(spelling, start)), None)
        if found is None:
            raise DataError(
                f'tokens[{index}] is {token!r}, but "text" goes on with {text[start : start + 20]!r}; '
                'correct it, or remove "text" to have the tokens joined by spaces'
            )
        end = start + len(found)
        words.append([start, end])
    return words


def _over_characters(entity: Any, words: list[list[int]]) -> Record:
    start, end = field(entity, "start", int), field(entity, "end", int)
    if not 0 <= start < end <= len(words):
        raise DataError(
            f"{start}:{end} is not a span of this row's {len(words)} tokens; "
            'in a row that has "tokens", offsets count tokens, and the end is exclusive'
        )
    kept = other_fields(entity, "text")
    return {**kept, "start": words[start][0], "end": words[end - 1][1]}
