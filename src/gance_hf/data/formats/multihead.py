"""The tab format of Bekoulis et al. (2018): `#doc ID`, then index, token, BIO tag, relations and heads on each line."""

import ast
from collections.abc import Iterator
from pathlib import Path

from ...errors import DataError
from ..changes import Changes
from ..fields import located
from ..files import numbered_lines
from ..record import Record

_NO_RELATION = "N"


def recognises(path: Path, head: bytes) -> bool:
    return head.lstrip().startswith(b"#doc")


def read_rows(path: Path, changes: Changes) -> Iterator[tuple[str, Record]]:
    """Yield each sentence, with its place in the file, as a row in SpERT's layout."""
    sentences: list[tuple[str, str, list[tuple[str, str]]]] = []
    for number, line in numbered_lines(path):
        place = f"{path}, line {number}"
        if line.startswith("#doc"):
            sentences.append((place, line.removeprefix("#doc").strip(), []))
        elif line.strip():
            if not sentences:
                raise DataError(f'{place}: expected "#doc" before the first token')
            sentences[-1][2].append((place, line))
    for place, name, lines in sentences:
        yield place, {"id": int(name) if name.isdecimal() else name, **_sentence(lines, changes)}


def _sentence(lines: list[tuple[str, str]], changes: Changes) -> Record:
    tokens: list[str] = []
    entities: list[Record] = []
    entity_at: dict[int, int] = {}
    links = []
    for index, (place, line) in enumerate(lines):
        with located(place):
            token, tag, token_links = _columns(line)
        tokens.append(token)
        links += [(place, index, tail, name) for name, tail in token_links if name != _NO_RELATION]
        if tag == "O":
            continue
        if not (tag.startswith("I-") and index - 1 in entity_at and entities[-1]["type"] == tag[2:]):
            if tag.startswith("I-"):
                changes["entities that open with an I tag kept"] += 1
            entities.append({"start": index, "type": tag[2:]})
        entities[-1]["end"] = index + 1
        entity_at[index] = len(entities) - 1

    relations = []
    for place, head, tail, name in links:
        if head not in entity_at or tail not in entity_at:
            raise DataError(f"{place}: {name} links tokens {head} and {tail}, which are not both in entities")
        relations.append({"head": entity_at[head], "tail": entity_at[tail], "type": name})
    return {"tokens": tokens, "entities": entities, "relations": relations}


def _columns(line: str) -> tuple[str, str, list[tuple[str, int]]]:
    try:
        _, token, tag, names, tails = line.rstrip().split("\t")
        links = list(zip(ast.literal_eval(names), map(int, ast.literal_eval(tails)), strict=True))
    except ValueError, SyntaxError, TypeError:
        raise DataError("expected index, token, tag, and two lists of equal length, separated by tabs") from None
    if tag != "O" and not tag.startswith(("B-", "I-")):
        raise DataError(f"{tag!r} is not a BIO tag")
    return token, tag, links
