"""The report as text for a terminal."""

import math
import textwrap
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from typing import Any

from ..data.record import UNTYPED
from ..evaluation.scores import TASKS
from ..terminal import printable

_SHOWN_TYPES = 15
_SHOWN_PAIRS = 3
_SHOWN_CASES = 3
_COLUMN_WIDTH = 10
_LINE_WIDTH = 100

type Splits = dict[str, dict[str, Any]]


def format_report(report: dict[str, Any]) -> str:
    """Return a report of `inspect_annotations` as text. Characters that a terminal would act on are escaped."""
    splits, findings = report["splits"], report["findings"]
    sections = [
        _totals(splits),
        _entity_types(splits),
        _relation_types(splits),
        _best_scores(splits),
        _model(report["model"]),
        [_counted(len(findings), "finding") if findings else "Nothing was found that will hurt training."],
        *(_finding(finding, number, len(splits) > 1) for number, finding in enumerate(findings, 1)),
    ]
    return "\n\n".join(filter(None, ("\n".join(map(printable, lines)) for lines in sections)))


def _row(cells: Iterable[int | str], name: str) -> str:
    """Names come last, so that neither their length nor their script's width can upset the columns."""
    texts = (f"{cell:,}" if isinstance(cell, int) else cell for cell in cells)
    return f"{''.join(text.rjust(_COLUMN_WIDTH) for text in texts)}  {name}".rstrip()


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _totals(splits: Splits) -> Iterator[str]:
    yield _row(splits, "")
    for key in ("records", "sentences", "words", "entities", "relations"):
        yield _row((split[key] for split in splits.values()), key)
    nesting = [split["nesting"] for split in splits.values()]
    if any(counts["entities"] for counts in nesting):
        yield _row((counts["records"] for counts in nesting), "records with nested or overlapping entities")
        yield _row((counts["entities"] for counts in nesting), "entities on a longer one")
        yield _row((counts["depth"] for counts in nesting), "levels of nesting")


def _by_name(columns: list[dict[str, int]]) -> dict[str, list[int]]:
    return {name: [column.get(name, 0) for column in columns] for name in dict.fromkeys(chain(*columns))}


def _rest(rows: list[list[int]], noun: str, indent: str = "") -> Iterator[str]:
    if rows:
        yield _row(map(sum, zip(*rows, strict=True)), f"{indent}({_counted(len(rows), f'more {noun}')})")


def _entity_types(splits: Splits) -> Iterator[str]:
    if types := _by_name([split["entity_types"] for split in splits.values()]):
        yield "Entity types"
        yield from (_row(counts, name) for name, counts in islice(types.items(), _SHOWN_TYPES))
        yield from _rest([*types.values()][_SHOWN_TYPES:], "type")


def _relation_types(splits: Splits) -> Iterator[str]:
    if not (types := _by_name([split["relation_types"] for split in splits.values()])):
        return
    yield "Relation types"
    for name, counts in islice(types.items(), _SHOWN_TYPES):
        pairs = _by_name(
            [
                {f"{p['head']} -> {p['tail']}": p["count"] for p in split["type_pairs"] if p["relation"] == name}
                for split in splits.values()
            ]
        )
        if list(pairs) == [f"{UNTYPED} -> {UNTYPED}"]:
            yield _row(counts, name)
        elif len(pairs) == 1:
            yield _row(counts, f"{name}: {next(iter(pairs))}")
        else:
            yield _row(counts, name)
            yield from (_row(row, f"    {pair}") for pair, row in islice(pairs.items(), _SHOWN_PAIRS))
            yield from _rest([*pairs.values()][_SHOWN_PAIRS:], "pair", "    ")
    yield from _rest([*types.values()][_SHOWN_TYPES:], "type")


def _best_scores(splits: Splits) -> Iterator[str]:
    by_strings = any(split["scored_by_strings"] for split in splits.values())
    yield "The best F1 that a model could reach" + ", scored by strings" * by_strings
    for task in splits["train"]["best_scores"]:
        yield _row((_percent(split["best_scores"][task]) for split in splits.values()), TASKS[task])


def _percent(scores: dict[str, Any]) -> str:
    """Round down, so that 100.0 means that nothing is lost."""
    return f"{math.floor(round(1000 * scores['f1'], 6)) / 10:.1f}" if scores["gold"] else "-"


def _model(model: dict[str, Any]) -> list[str]:
    windows = f"windows of {_counted(model['window_sentences'], 'sentence')} and at most {model['window_tokens']}"
    backbone = f"{model['encoder']}, with {windows} sub-tokens" if model["encoder"] else f"{windows} words"
    lines = [f"Training would use {backbone}."]
    if not model["encoder"]:
        lines.append("No tokenizer could be loaded, and real sub-tokens fill a window sooner than words.")
    if model["symmetric_types"]:
        lines.append(f"Taken as symmetric: {', '.join(model['symmetric_types'])}.")
    return lines


def _finding(finding: dict[str, Any], number: int, several_splits: bool) -> Iterator[str]:
    cases = finding["cases"]
    counts = ", ".join(f"{len(lines):,}" + f" in {name}" * several_splits for name, lines in cases.items())
    total = sum(map(len, cases.values()))
    yield f"{number}. {finding['problem']}" + f": {counts}" * (total > 1)
    named = ([f"{name}: " * several_splits + line for line in lines[:_SHOWN_CASES]] for name, lines in cases.items())
    in_turn = filter(None, chain(*zip_longest(*named)))
    yield from (f"     {line}" for line in islice(in_turn, _SHOWN_CASES))
    yield from textwrap.wrap(finding["advice"], _LINE_WIDTH, initial_indent="   ", subsequent_indent="   ")
