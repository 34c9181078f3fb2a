"""The scorer as an `evaluate` metric. Needs the extra `metric`."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import evaluate
from datasets import Features, Value

from ..data.annotations import Annotations, read_records
from .scores import Scores, score


class JointExtractionMetric(evaluate.Metric):
    """Precision, recall and F1 of entities, strict relations and boundary-only relations.

    Example:
        >>> JointExtractionMetric().compute(predictions=predicted_records, references=gold_records)
    """

    def _info(self) -> evaluate.MetricInfo:
        # Records are stored as JSON, since `evaluate` rejects any field that its features do not list.
        return evaluate.MetricInfo(
            description="Scores for joint entity and relation extraction.",
            citation="",
            inputs_description=score.__doc__ or "",
            features=Features({"predictions": Value("string"), "references": Value("string")}),
        )

    def add_batch(self, *, predictions: Annotations, references: Annotations) -> None:
        """Add predicted records and their gold records."""
        super().add_batch(predictions=_stored(predictions, "predictions"), references=_stored(references, "references"))

    def add(self, *, prediction: Mapping[str, Any], reference: Mapping[str, Any]) -> None:
        """Add one predicted record and its gold record."""
        self.add_batch(predictions=[prediction], references=[reference])

    def _compute(self, predictions: list[str], references: list[str], symmetric_types: Iterable[str] = ()) -> Scores:
        return score(map(json.loads, predictions), map(json.loads, references), symmetric_types)


def _stored(source: Annotations, name: str) -> list[str]:
    return [
        json.dumps({key: record.get(key) for key in ("text", "entities", "relations", "triples")}, default=str)
        for record in read_records(source, name)
    ]
