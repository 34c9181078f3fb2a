"""Sort what a model got wrong by kind. Each missed and each spurious item is in exactly one mistake."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..data.record import Record, Span, mention
from .comparison import Comparison, Judged, distinct

KINDS = {
    "entities": {
        "Wrong type": "The span is right.",
        "Wrong boundary": "The type is right, and the spans overlap.",
        "Wrong boundary and type": "The spans overlap.",
        "Missed": "No other prediction stands for this entity.",
        "Spurious": "No gold entity is left for this prediction.",
    },
    "relations_strict": {
        "Spelt differently": "The gold triple spells a name otherwise than the text does.",
        "Reversed direction": "The type is right, and head and tail have changed places.",
        "Wrong entity type": "The relation type and both spans are right.",
        "Wrong type": "The relation joins the right two spans.",
        "Wrong entity boundary": "The type is right, and the ends overlap the gold ones.",
        "Missed because of an entity": "Its head or tail was not found exactly.",
        "Missed": "Both entities were found, but not the relation.",
        "Not in the text": "The gold triple has a name that the text lacks.",
        "Spurious because of an entity": "Its head or tail is not a gold entity.",
        "Spurious": "Both entities are right, but the gold has no such relation.",
    },
}
"""For each task, the kinds and what they mean. Where items could pair in several ways, the earlier kind wins."""

type SpanOrName = Span | str
"""An entity's span, or its name where the gold is scored by strings."""


@dataclass(frozen=True)
class Mistake:
    """A missed item, a spurious one, or a pair of which one was predicted in place of the other."""

    kind: str
    comparison: Comparison
    missed: Judged | None
    spurious: Judged | None


def mistakes_by_kind(comparisons: Iterable[Comparison], task: str) -> dict[str, list[Mistake]]:
    """Return the kinds that occur, the most frequent first. `task` is a key of `KINDS`."""
    groups = defaultdict(list)
    for comparison in comparisons:
        for mistake in _mistakes(comparison, task):
            groups[mistake.kind].append(mistake)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def _mistakes(comparison: Comparison, task: str) -> Iterator[Mistake]:
    spurious, missed = ([item for item in distinct(side) if not item.right] for side in comparison.judge(task))
    paired = set()
    rank = list(KINDS[task]).index
    for kind, gold, predicted in sorted(_near_pairs(comparison, missed, spurious), key=lambda pair: rank(pair[0])):
        if gold.key not in paired and predicted.key not in paired:
            paired |= {gold.key, predicted.key}
            yield Mistake(kind, comparison, gold, predicted)

    def identity(entity: Record) -> tuple[SpanOrName, str | None]:
        return _place(comparison, entity), None if comparison.by_strings else entity["type"]

    agreed = set(map(identity, comparison.prediction["entities"])) & set(
        map(identity, comparison.reference["entities"])
    )

    def cause(item: Judged) -> str:
        return "" if task == "entities" or agreed.issuperset(map(identity, item.ends)) else " because of an entity"

    for item in missed:
        if item.key not in paired:
            yield Mistake(f"Missed{cause(item)}" if item.ends else "Not in the text", comparison, item, None)
    for item in spurious:
        if item.key not in paired:
            yield Mistake(f"Spurious{cause(item)}", comparison, None, item)


def _near_pairs(
    comparison: Comparison, missed: list[Judged], spurious: list[Judged]
) -> Iterator[tuple[str, Judged, Judged]]:
    """Yield each spurious item that could be a missed one gone wrong. An index keeps long documents quick."""
    touching = defaultdict(set)
    for index, item in enumerate(spurious):
        for character in (c for end in item.ends for c in _characters(_place(comparison, end))):
            touching[character].add(index)
    for gold in (item for item in missed if item.ends):
        nearby = {index for c in _characters(_place(comparison, gold.ends[0])) for index in touching[c]}
        for index in sorted(nearby):
            if kind := _pair_kind(comparison, gold, spurious[index]):
                yield kind, gold, spurious[index]


def _pair_kind(comparison: Comparison, gold: Judged, predicted: Judged) -> str | None:
    wanted, found = ([_place(comparison, end) for end in item.ends] for item in (gold, predicted))
    same_type = gold.type == predicted.type
    if len(wanted) == 1:
        if wanted == found:
            return "Wrong type"
        if _overlap(*wanted, *found):
            return "Wrong boundary" if same_type else "Wrong boundary and type"
        return None
    if not same_type:
        return "Wrong type" if wanted in (found, found[::-1]) else None
    orders = [found, found[::-1]] if gold.type in comparison.symmetric else [found]
    if wanted in orders:
        return "Spelt differently" if comparison.by_strings else "Wrong entity type"
    if wanted == found[::-1]:
        return "Reversed direction"
    return "Wrong entity boundary" if any(all(map(_overlap, wanted, order, strict=True)) for order in orders) else None


def _place(comparison: Comparison, entity: Record) -> SpanOrName:
    return mention(comparison.reference, entity) if comparison.by_strings else (entity["start"], entity["end"])


def _characters(place: SpanOrName) -> Iterable[int | str]:
    return place if isinstance(place, str) else range(*place)


def _overlap(first: SpanOrName, second: SpanOrName) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return str(first) in str(second) or str(second) in str(first)
    return first[0] < second[1] and second[0] < first[1]
