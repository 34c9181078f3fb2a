"""A text as windows: annotations go into them, and predictions come back out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .record import Record, Span
from .segmentation import Segmentation
from .windows import deciding_window, windows_holding

type Labelled = tuple[int, int, str]
"""An entity as (first word, end word, type), or a relation as (head, tail, type)."""

type Link = tuple[Labelled, Labelled, str]
"""A relation as (head entity, tail entity, type)."""


@dataclass(frozen=True)
class Document:
    """A segmented text, the sub-tokens of each of its words, and its windows as ranges of words.

    `word_inputs` holds what else an encoder reads: under the name of the model's argument, one value for each word.
    """

    segmentation: Segmentation
    word_tokens: list[list[int]]
    windows: list[Span]
    word_inputs: dict[str, list[Any]] = field(default_factory=dict)

    def over_words(self, entity: Record) -> Labelled:
        """Return an entity over the words it touches."""
        return (*self.segmentation.word_range(entity["start"], entity["end"]), entity["type"])

    def annotations(self, record: Record) -> list[tuple[list[Labelled], list[Labelled]]]:
        """Return, for each window, the entities and relations that lie wholly in it, counted from its start."""
        entities = [self.over_words(entity) for entity in record["entities"]]
        positions: list[dict[Labelled, int]] = [{} for _ in self.windows]
        for start, end, name in sorted(set(entities)):
            for window in windows_holding(self.windows, start, end) if start < end else ():
                positions[window][start, end, name] = len(positions[window])
        relations: list[list[Labelled]] = [[] for _ in self.windows]
        for relation in record["relations"]:
            head, tail = entities[relation["head"]], entities[relation["tail"]]
            for window in windows_holding(self.windows, *_extent(head, tail)):
                if head in positions[window] and tail in positions[window]:
                    relations[window].append((positions[window][head], positions[window][tail], relation["type"]))
        return [
            ([(start - offset, end - offset, name) for start, end, name in held], links)
            for (offset, _), held, links in zip(self.windows, positions, relations, strict=True)
        ]

    def merge(
        self, predictions: Sequence[tuple[dict[Labelled, float], dict[Labelled, float]]]
    ) -> tuple[dict[Labelled, float], dict[Link, float]]:
        """Join the windows' scored predictions. Each entity and each pair is left to the window that decides it."""
        entities: dict[Labelled, float] = {}
        relations: dict[Link, float] = {}
        for window, (found, links) in enumerate(predictions):
            offset = self.windows[window][0]
            placed = [(start + offset, end + offset, name) for start, end, name in found]
            for entity, score in zip(placed, found.values(), strict=True):
                if deciding_window(self.windows, entity[0], entity[1]) == window:
                    entities[entity] = score
            for (head, tail, name), score in links.items():
                if deciding_window(self.windows, *_extent(placed[head], placed[tail])) == window:
                    relations[placed[head], placed[tail], name] = score
        return entities, relations

    def settle(
        self, entities: dict[Labelled, float], relations: dict[Link, float], depth: int
    ) -> tuple[dict[Labelled, float], dict[Link, float]]:
        """Widen predicted entities to the record's own words, and put them in text order.

        Where that, or windows that disagree, leaves more than `depth` entities on a word, the best scored stay.
        """
        covered: Counter[int] = Counter()
        kept: dict[Labelled, float] = {}
        became = {}
        for entity in sorted(entities, key=lambda entity: -entities[entity]):
            start, end = self.segmentation.widened(entity[0], entity[1])
            if (start, end, entity[2]) not in kept and all(covered[word] < depth for word in range(start, end)):
                covered.update(range(start, end))
                became[entity] = (start, end, entity[2])
                kept[became[entity]] = entities[entity]
        return dict(sorted(kept.items())), {
            (became[head], became[tail], name): score
            for (head, tail, name), score in relations.items()
            if head in became and tail in became
        }


def _extent(head: Labelled, tail: Labelled) -> Span:
    return min(head[0], tail[0]), max(head[1], tail[1])
