"""SpERT JSON: a sentence as `tokens`, with entities over token offsets, end exclusive."""

from collections.abc import Mapping
from typing import Any

from ...errors import DataError
from ..record import Changes, Record, field, located

_TREEBANK_ESCAPES = {
    **dict(zip(["-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"], "()[]{}", strict=True)),
    "``": '"“',
    "''": '"”',
}


def recognises(row: Mapping[str, Any]) -> bool:
    """Any row with `tokens` is SpERT's, except a prediction that carries them along as one of its input's fields."""
    return isinstance(row.get("tokens"), list) and not _quotes_text_by_character(row)


def _quotes_text_by_character(row: Mapping[str, Any]) -> bool:
    try:
        return bool(row["entities"]) and all(e["text"] == row["text"][e["start"] : e["end"]] for e in row["entities"])
    except (KeyError, TypeError):
        return False


def to_record(row: Mapping[str, Any], changes: Changes) -> Record:
    tokens = row["tokens"]
    if not all(isinstance(token, str) for token in tokens):
        raise DataError('"tokens" must be a list of strings')
    text = " ".join(tokens) if row.get("text") is None else field(row, "text", str)
    words = _find_tokens(tokens, text)

    # `tokens` must go: a row that has it is read as SpERT's again.
    record = {key: value for key, value in row.items() if key not in ("tokens", "orig_id")}
    if row.get("orig_id") is not None:
        record = {"orig_id" if "id" in row else "id": row["orig_id"], **record}
    record |= {"text": text, "words": words, "sentences": [[0, len(text)]]}
    if row.get("entities") is not None:
        record["entities"] = []
        for index, entity in enumerate(field(row, "entities", list)):
            with located(f"entities[{index}]"):
                record["entities"].append(_over_characters(entity, words))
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
    kept = {key: value for key, value in entity.items() if key != "text"}
    return {**kept, "start": words[start][0], "end": words[end - 1][1]}
