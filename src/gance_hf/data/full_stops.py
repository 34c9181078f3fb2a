"""Undo a slip of tokenised corpora: a sentence's full stop left on its last word, and so inside an entity."""

import re

from .record import Record, offset_pairs

_PLAIN_WORD_WITH_STOP = re.compile(r"[^.]{2,}\.")
_MID_SENTENCE_STOP = re.compile(r"(?<!\S)(\S+\.) (?=[,(a-z\d])")
_ALPHANUMERIC = re.compile(r"[^\W_]")


def without_full_stops(records: list[Record]) -> list[Record]:
    """Return the records with entities such as "Texas." cut to "Texas", where the stop is part of a corpus's own word.

    A model would otherwise learn to add the stop in prose. Scores on the corpus are not harmed, since predictions are
    widened to its own words. A word that also carries its stop in mid-sentence, such as "Calif.", keeps it.
    """
    abbreviations = {word for record in records for word in _MID_SENTENCE_STOP.findall(record["text"])}
    return [{**record, "entities": _entities(record, abbreviations)} for record in records]


def _entities(record: Record, abbreviations: set[str]) -> list[Record]:
    text, words = record["text"], offset_pairs(record, "words") or []
    sentence_ends = [end for _, end in offset_pairs(record, "sentences") or []]
    stops = {
        end
        for start, end in words
        if _PLAIN_WORD_WITH_STOP.fullmatch(text, start, end)
        and text[start:end] not in abbreviations
        and not _ALPHANUMERIC.search(text, end, next((stop for stop in sentence_ends if stop >= end), len(text)))
    }
    return [{**entity, "end": entity["end"] - (entity["end"] in stops)} for entity in record["entities"]]
