"""Scores that mean what they say: of the items that score 0.9, nine in ten are right."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from .comparison import Comparison, distinct

type Outcome = tuple[float, bool]
"""A prediction's score, and whether it is right."""

LEAST_FITTED_SCORE = 0.01
"""Below this raw score the line has slope 1, or a flat one would let every pair pass a low threshold."""

_CEILING = 1.001  # scores nearer to 1 differ mostly by rounding, which their log-odds would magnify
_PRIOR_PRECISION = np.diag([16.0, 6.0])  # holds slope and bias near 1 and 0 where there are only a few outcomes
_LEAST_SLOPE = 0.1
_NEWTON_STEPS = 30
_BINS = 10
_TINY = 1e-60  # below any float32


class Scaling(NamedTuple):
    """A straight line from a raw score's log-odds to those of being right (Platt, 1999). It keeps the scores' order."""

    slope: float
    bias: float

    def applied(self, raw: float) -> float:
        log_odds, knee = _log_odds(raw / _CEILING), _log_odds(LEAST_FITTED_SCORE)
        return _sigmoid(self.slope * max(log_odds, knee) + min(log_odds - knee, 0) + self.bias)

    def undone(self, score: float) -> float:
        knee = _log_odds(LEAST_FITTED_SCORE)
        beyond = _log_odds(score) - self.bias - self.slope * knee
        return _CEILING * _sigmoid(knee + (beyond / self.slope if beyond > 0 else beyond))


class Bin(NamedTuple):
    """The predictions whose scores lie in one tenth of the range."""

    lowest: float
    size: int
    mean_score: float
    precision: float


def outcomes(comparisons: Iterable[Comparison], task: str) -> list[Outcome]:
    """Return the outcome of each scored prediction in one of the scorer's tasks."""
    found = (item for comparison in comparisons for item in distinct(comparison.judge(task)[0]))
    return [(item.score, item.right) for item in found if item.score is not None]


def fit_scaling(observed: Sequence[Outcome]) -> Scaling | None:
    """Return the likeliest scaling, or `None` if nothing is right."""
    right = np.array([is_right for _, is_right in observed], float)
    if not right.any():
        return None
    inputs = np.array([(_log_odds(score / _CEILING), 1.0) for score, _ in observed])
    scaling = _likeliest(inputs, right)
    # Where higher scores are no better, they keep their order, and all lie near the share that is right.
    return scaling if scaling.slope >= _LEAST_SLOPE else _likeliest(inputs, right, _LEAST_SLOPE)


def _likeliest(inputs: np.ndarray, right: np.ndarray, slope: float | None = None) -> Scaling:
    """Fit the bias by Newton's method, and the slope unless it is given."""
    line, free = np.array([slope or 0.0, 0.0]), slice(0 if slope is None else 1, None)
    for _ in range(_NEWTON_STEPS):
        scores = (1 + np.tanh(inputs @ line / 2)) / 2
        gradient = inputs.T @ (scores - right) + _PRIOR_PRECISION @ (line - (1, 0))
        curvature = (inputs.T * scores * (1 - scores)) @ inputs + _PRIOR_PRECISION
        line[free] -= np.linalg.solve(curvature[free, free], gradient[free])
    return Scaling(*line.round(4).tolist())


def reliability(observed: Iterable[Outcome]) -> list[Bin]:
    """Return the bins that hold any prediction, the highest first."""
    bins = defaultdict(list)
    for score, is_right in observed:
        bins[min(max(int(score * _BINS), 0), _BINS - 1)].append((score, is_right))
    return [
        Bin(index / _BINS, len(held), fmean(score for score, _ in held), fmean(is_right for _, is_right in held))
        for index, held in sorted(bins.items(), reverse=True)
    ]


def calibration_error(bins: Sequence[Bin]) -> float:
    """Return the expected calibration error: the gap between score and precision, averaged over the predictions."""
    return fmean([abs(row.mean_score - row.precision) for row in bins], [row.size for row in bins]) if bins else 0.0


def _log_odds(probability: float) -> float:
    return math.log((probability + _TINY) / (1 - probability + _TINY))


def _sigmoid(log_odds: float) -> float:
    odds = math.exp(-abs(log_odds))
    return (1 if log_odds >= 0 else odds) / (1 + odds)
