"""Annotations that a model cannot learn as they stand."""

import logging
from collections import Counter
from collections.abc import Iterator

from .document import Document
from .record import Record
from .schema import assign_layers, relation_extents
from .windows import windows_holding

logger = logging.getLogger(__name__)

OBSTACLES = {
    "entities_beyond_window": "entities fit in no window and are left out",
    "nested_too_deep": "entities are nested more than {depth} deep and are left out",
    "cut_words": "entities start or end inside a word and are learnt as whole words",
    "relations_beyond_window": "relations fit in no window and are left out",
}
"""Why an annotation cannot be learnt as it stands."""


def unlearnable(record: Record, document: Document, depth: int) -> Iterator[tuple[str, Record]]:
    """Yield each entity and relation that cannot be learnt as it stands, after its key in `OBSTACLES`."""
    entities = [document.over_words(entity) for entity in record["entities"]]
    layers = assign_layers([(start, end) for start, end, _ in entities])
    for entity, (start, end, _), layer in zip(record["entities"], entities, layers, strict=True):
        if start >= end or not windows_holding(document.windows, start, end):
            yield "entities_beyond_window", entity
        elif layer >= depth:
            yield "nested_too_deep", entity
        elif document.segmentation.char_span(start, end) != (entity["start"], entity["end"]):
            yield "cut_words", entity
    for relation, extent in zip(record["relations"], relation_extents(record, document.segmentation), strict=True):
        if not windows_holding(document.windows, *extent):
            yield "relations_beyond_window", relation


def report_unlearnable(records: list[Record], documents: list[Document], depth: int) -> None:
    counts = Counter(
        OBSTACLES[obstacle].format(depth=depth)
        for record, document in zip(records, documents, strict=True)
        for obstacle, _ in unlearnable(record, document, depth)
    )
    if counts:
        logger.warning("In the training data, %s.", "; ".join(f"{count} {what}" for what, count in counts.items()))
