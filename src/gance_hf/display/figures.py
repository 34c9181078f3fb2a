"""Records as figures: the plain data that drawing.js draws."""

from collections.abc import Iterable

from ..data.record import Record
from ..evaluation.comparison import Comparison, Judged, judged
from ..evaluation.mistakes import Mistake
from ..evaluation.scores import MAIN_TASKS, counted_items
from .markup import visible

_CONTEXT = 80  # characters on each side of a mistake

type Marked = tuple[Judged, str | None]
"""An item and its status: "right", "missed", "spurious", or none where there is no gold."""


def record_figure(record: Record, number: int, symmetric: frozenset[str]) -> Record:
    items = [
        (item, None)
        for task in MAIN_TASKS
        for item in judged(record, task, counted_items(record, task, symmetric, by_strings=False, gold=False), set())
    ]
    return _figure(record["text"], _name(number, record), items, symmetric)


def comparison_figure(comparison: Comparison) -> Record:
    """Draw every prediction, and whatever of the gold was missed."""
    items = [marked for task in MAIN_TASKS for marked in _marked(comparison, task)]
    name = _name(comparison.number, comparison.prediction, comparison.reference)
    return _figure(comparison.reference["text"], name, items, comparison.symmetric)


def mistake_figures(mistakes: Iterable[Mistake]) -> list[Record]:
    """Draw each mistake alone, in the words around it."""
    figures = []
    for mistake in mistakes:
        comparison = mistake.comparison
        sides = ((mistake.spurious, "spurious"), (mistake.missed, "missed"))
        items: list[Marked] = [(item, status) for item, status in sides if item]
        ends = [end for item, _ in items if len(item.ends) == 2 for end in item.ends]
        items += [(item, status) for item, status in _marked(comparison, "entities") if _bears_on(item, ends)]
        name = _name(comparison.number, comparison.reference)
        figures.append(_excerpt(_figure(comparison.reference["text"], name, items, comparison.symmetric)))
    return figures


def statement_figures(figures: list[Record], reach: int) -> list[Record]:
    """Draw alone, in the words around it, each relation that lies within `reach` characters; the most certain first."""
    statements = []
    for figure in figures:
        for relation in figure["relations"]:
            ends = list(dict.fromkeys([relation["head"], relation["tail"]]))
            alone = relation | {"head": 0, "tail": len(ends) - 1}
            entities = [figure["entities"][end] for end in ends]
            if max(entity["end"] for entity in entities) - min(entity["start"] for entity in entities) <= reach:
                statements.append(_excerpt(figure | {"entities": entities, "relations": [alone]}))
    return sorted(statements, key=lambda statement: -statement["relations"][0].get("score", 1))


def _bears_on(entity: Judged, ends: list[Record]) -> bool:
    """Whether an entity is one of a relation's `ends`, or a wrong one in the place of one."""
    start, stop, _ = identity = _identity(entity.ends[0])
    return any(
        _identity(end) == identity if entity.right else start < end["end"] and end["start"] < stop for end in ends
    )


def _marked(comparison: Comparison, task: str) -> list[Marked]:
    predicted, gold = comparison.judge(task)
    return [
        *((item, "right" if item.right else "spurious") for item in predicted),
        *((item, "missed") for item in gold if not item.right),
    ]


def _figure(text: str, name: str, items: Iterable[Marked], symmetric: frozenset[str]) -> Record:
    figure: Record = {"name": visible(name), "text": visible(text), "entities": [], "relations": [], "unplaced": []}
    index: dict[tuple[int, int, str], int] = {}

    def entity_number(entity: Record, notes: Record) -> int:
        if _identity(entity) not in index:
            index[_identity(entity)] = len(index)
            figure["entities"].append({"start": entity["start"], "end": entity["end"], **notes})
        return index[_identity(entity)]

    for item, status in sorted(items, key=lambda marked: len(marked[0].ends)):
        notes: Record = {"type": visible(item.type)}
        notes |= {"status": status} if status else {}
        notes |= {} if item.score is None else {"score": round(item.score, 3)}
        if not item.ends:
            _, (subject,), (target,) = item.key
            figure["unplaced"].append({"subject": visible(subject), "object": visible(target), **notes})
        elif len(item.ends) == 1:
            entity_number(item.ends[0], notes)
        else:
            # An end is new only if the gold is scored by strings, and its name was found at another place.
            head, tail = (entity_number(end, {"type": visible(end["type"]), "status": "right"}) for end in item.ends)
            notes |= {"symmetric": True} if item.type in symmetric else {}
            figure["relations"].append({"head": head, "tail": tail, **notes})
    return figure


def _excerpt(figure: Record) -> Record:
    text, entities = figure["text"], figure["entities"]
    first = min((entity["start"] for entity in entities), default=0)
    last = max((entity["end"] for entity in entities), default=2 * _CONTEXT)
    start, end = max(0, first - _CONTEXT), last + _CONTEXT
    # Cut at a space where there is one.
    start = start and (text.find(" ", start, first) + 1 or start)
    end = end if end >= len(text) or " " not in text[last:end] else text.rindex(" ", last, end)
    before, after = "… " * (start > 0), " …" * (end < len(text))
    shift = len(before) - start
    moved = [entity | {"start": entity["start"] + shift, "end": entity["end"] + shift} for entity in entities]
    return figure | {"text": before + text[start:end] + after, "entities": moved}


def _identity(entity: Record) -> tuple[int, int, str]:
    return entity["start"], entity["end"], entity["type"]


def _name(number: int, *records: Record) -> str:
    ids = [f"id {record['id']}" for record in records if record.get("id") is not None]
    return " · ".join([f"#{number}", *ids[:1]])
