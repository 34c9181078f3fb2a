"""Choose the decision threshold on development data."""

from collections.abc import Iterable
from statistics import fmean

from ..data.filtering import scoring_at_least
from ..data.record import Record
from .scores import Scores, score_records

THRESHOLDS = [step / 20 for step in range(1, 20)]
_NEIGHBOURS = 2


def choose_threshold(
    predictions: list[Record], references: list[Record], symmetric_types: Iterable[str]
) -> tuple[float, Scores]:
    """Return the best threshold for predictions made with the lowest one, and the scores that it gives.

    Strict relation F1 is averaged over neighbouring thresholds, since a peak on a small set is mostly luck.
    """
    scores = [score_records(scoring_at_least(predictions, value), references, symmetric_types) for value in THRESHOLDS]
    f1 = [candidate["relations_strict"]["micro"]["f1"] for candidate in scores]

    def merit(index: int) -> tuple[bool, float, float]:
        nearby = f1[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1]
        return f1[index] > 0, round(fmean(nearby), 9), -abs(THRESHOLDS[index] - 0.5)

    best = max(range(len(THRESHOLDS)), key=merit)
    return THRESHOLDS[best], scores[best]
