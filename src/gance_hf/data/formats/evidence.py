"""What the formats that hold triples, and not whole records, have in common."""

from bisect import bisect_left, bisect_right

from ..changes import Changes
from ..record import Record, Span
from ..segmentation import segment
from ..triples import is_string_annotated, stated_triples

_HELD_FIELDS = ("id", "text", "entities", "relations", "words", "sentences")


def evidence_spans(record: Record) -> list[Span]:
    """Return, for each relation, the characters of the whole sentences from one of its entities to the other."""
    if not record["relations"]:
        return []
    text, entities = record["text"], [(entity["start"], entity["end"]) for entity in record["entities"]]
    # A record does not name its language. The English rules know every script's full stops, if not its abbreviations.
    segmentation = segment(record, "en", entities)
    edges = [0, *(segmentation.words[word][0] for word in segmentation.sentence_starts[1:]), len(text)]
    spans = []
    for relation in record["relations"]:
        offsets = (*entities[relation["head"]], *entities[relation["tail"]])
        start, end = edges[bisect_right(edges, min(offsets)) - 1], edges[bisect_left(edges, max(offsets))]
        sentences = text[start:end]
        spans.append((end - len(sentences.lstrip()), start + len(sentences.rstrip())))
    return spans


def count_left_out(record: Record, changes: Changes) -> None:
    """Count what a record holds besides its id, text, entities and relations."""
    held: tuple[str, ...] = _HELD_FIELDS
    if is_string_annotated(record):
        held += ("triples",)
        if unlocated := stated_triples(record)[len(record["relations"]) :]:
            changes["triples with a name that is not in the text left out"] += len(unlocated)
    changes.update(f"values of the field {key!r} left out" for key in record if key not in held)
