"""SpERT JSON: a sentence as `tokens`, with entities over token offsets, end exclusive."""

from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from ...errors import DataError
from ..record import Changes, Record, field, located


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
    text = row["text"] if isinstance(row.get("text"), str) else ""
    words = _find_tokens(tokens, text)
    if words is None:
        if text:
            changes["texts rebuilt from tokens that they did not contain"] += 1
        text = " ".join(tokens)
        starts = accumulate((len(token) + 1 for token in tokens), initial=0)
        words = [[start, start + len(token)] for start, token in zip(starts, tokens, strict=False)]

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


def _find_tokens(tokens: list[str], text: str) -> list[list[int]] | None:
    words, end = [], 0
    for token in tokens:
        start = text.find(token, end)
        if start < 0 or text[end:start].strip():
            return None
        end = start + len(token)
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
