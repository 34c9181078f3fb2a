"""How relation scores vary with the distance between the entities, and with the threshold."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from itertools import groupby

from ..data.segmentation import split_words
from .comparison import Comparison, Judged, distinct
from .scores import measures

DISTANCES = {"0": 0, "1–2": 2, "3–5": 5, "6–10": 10, "11–20": 20, "21–40": 40, "over 40": float("inf")}
"""The ranges of words between two entities, each with its upper end."""

UNPLACED = "not in the text"
_TASK = "relations_strict"

type Measures = dict[str, float]


def scores_by_distance(comparisons: Iterable[Comparison]) -> dict[str, Measures]:
    """Return strict relation scores for each of the `DISTANCES` that occurs. Their counts add up to the scorer's."""
    correct, predicted, gold = (Counter[str]() for _ in range(3))
    for comparison in comparisons:
        found, wanted = map(distinct, comparison.judge(_TASK))
        word_starts = [start for start, _ in split_words(comparison.reference["text"])] if found or wanted else []
        gold.update(_distance(item, word_starts) for item in wanted)
        # By strings, a right prediction may join other mentions than the gold does. It counts where the gold lies.
        correct.update(_distance(item, word_starts) for item in wanted if item.right)
        predicted.update(_distance(item, word_starts) for item in found if not item.right)
    predicted += correct
    names = [name for name in (*DISTANCES, UNPLACED) if predicted[name] or gold[name]]
    return {name: measures(correct[name], predicted[name], gold[name]) for name in names}


def _distance(relation: Judged, word_starts: list[int]) -> str:
    if not relation.ends:
        return UNPLACED
    gap_start, gap_end = min(end["end"] for end in relation.ends), max(end["start"] for end in relation.ends)
    words = bisect_left(word_starts, gap_end) - bisect_left(word_starts, gap_start)
    return next(name for name, most in DISTANCES.items() if words <= most)


def precision_recall_curve(comparisons: Iterable[Comparison]) -> dict[float, Measures]:
    """Return the strict relation scores that each predicted score gives as a threshold, the highest first.

    The curve is empty unless every prediction has a score.
    """
    ranked: list[tuple[float, bool]] = []
    gold = 0
    for comparison in comparisons:
        found, wanted = map(distinct, comparison.judge(_TASK))
        gold += len(wanted)
        for item in found:
            if item.score is None:
                return {}
            ranked.append((item.score, item.right))
    curve = {}
    counts = Counter[bool]()
    for threshold, tied in groupby(sorted(ranked, reverse=True), key=lambda pair: pair[0]):
        counts.update(right for _, right in tied)
        curve[threshold] = measures(counts[True], counts.total(), gold)
    return curve
