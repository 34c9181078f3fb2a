"""Narrow results down after extraction."""

from numbers import Real
from typing import Any

from ..errors import UsageError
from .record import Record


def check_threshold(threshold: Any) -> None:
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
        raise UsageError(f"threshold must be a number from 0 to 1, not {threshold!r}")


def scoring_at_least(records: list[Record], threshold: float) -> list[Record]:
    """Leave out the relations that score less. One without a score, as in gold, stays."""

    def passes(relation: Record) -> bool:
        score = relation.get("score")
        return not isinstance(score, int | float) or score >= threshold

    return [record | {"relations": list(filter(passes, record["relations"]))} for record in records]


def narrow(records: list[Record], threshold: float | None = None, related_only: bool = False) -> None:
    """Apply `threshold` in place, and then leave out the entities that are in no relation if `related_only`."""
    check_threshold(threshold)
    if threshold is not None:
        records[:] = scoring_at_least(records, threshold)
    if related_only:
        records[:] = map(_with_related_entities, records)


def _with_related_entities(record: Record) -> Record:
    kept = sorted({relation[end] for relation in record["relations"] for end in ("head", "tail")})
    index = {old: new for new, old in enumerate(kept)}
    return record | {
        "entities": [record["entities"][old] for old in kept],
        "relations": [r | {"head": index[r["head"]], "tail": index[r["tail"]]} for r in record["relations"]],
    }
