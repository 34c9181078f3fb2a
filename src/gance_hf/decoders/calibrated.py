"""Decode with calibrated scores. A decoder itself knows only raw ones."""

from collections.abc import Mapping, Sequence

import numpy as np
from torch import Tensor

from ..evaluation.calibration import Scaling
from .base import Decoder, Entity, Prediction

_SLACK = 1 - 1e-5


def decode_calibrated(
    decoder: Decoder,
    calibration: Mapping[str, Sequence[float]],
    words: Tensor,
    mask: Tensor,
    threshold: float,
    given: list[list[Entity]] | None,
) -> list[Prediction]:
    """As `decoder.decode`, with the scores and the threshold on the scale of `calibration`."""
    scalings = {key: Scaling(*line) for key, line in calibration.items()}
    for_entities, for_relations = scalings.get("entities") if given is None else None, scalings.get("relations")
    # The score that the user sees has the last word, so rounding must not keep a relation from getting one.
    raw_threshold = threshold if for_relations is None else _SLACK * for_relations.undone(_SLACK * threshold)
    found = decoder.decode(words, mask, raw_threshold, given)
    return [
        (_scaled(entities, for_entities), _scaled(relations, for_relations, threshold)) for entities, relations in found
    ]


def _scaled[KeyT](items: dict[KeyT, float], scaling: Scaling | None, threshold: float = 0.0) -> dict[KeyT, float]:
    if scaling is None:
        return items
    scores = np.array([scaling.applied(raw) for raw in items.values()], np.float32).tolist()
    return {item: score for item, score in zip(items, scores, strict=True) if score >= threshold}
