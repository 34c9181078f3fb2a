"""Choose the decision threshold on development data."""

import math
from collections.abc import Iterable
from statistics import fmean

from ..data.filtering import scoring_at_least
from ..data.record import Record
from .scores import Scores, score_records

THRESHOLDS = [step / 20 for step in range(1, 20)]
_USUAL_THRESHOLD = 0.4
_NEIGHBOURS = 2
_ENOUGH_GOLD = 100


def chance_margin(gold: float) -> float:
    """Return the lead in F1 that is taken for luck, on a set with that many gold items. A large set has none."""
    return max(0.0, 1 / math.sqrt(max(1, gold)) - 1 / math.sqrt(_ENOUGH_GOLD))


def choose_threshold(
    predictions: list[Record], references: list[Record], symmetric_types: Iterable[str]
) -> tuple[float, Scores]:
    """Return the best threshold for predictions made with the lowest one, and the scores that it gives.

    A peak on a small set is mostly luck. So strict relation F1 is averaged over neighbouring thresholds, and of those
    that are as good as the best but for chance, the one nearest to the usual wins.
    """
    scores = [score_records(scoring_at_least(predictions, value), references, symmetric_types) for value in THRESHOLDS]
    f1 = [candidate["relations_strict"]["micro"]["f1"] for candidate in scores]
    merits = {
        index: round(fmean(f1[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1]), 9)
        for index, own in enumerate(f1)
        if own or not any(f1)
    }
    least = max(merits.values()) - chance_margin(scores[0]["relations_strict"]["micro"]["gold"])
    good = [index for index, merit in merits.items() if merit >= least]
    best = min(good, key=lambda index: abs(THRESHOLDS[index] - _USUAL_THRESHOLD))
    return THRESHOLDS[best], scores[best]
