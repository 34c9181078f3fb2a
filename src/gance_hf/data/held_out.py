"""Keep certain sentences out of a body of text."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from .record import Record, Span, offset_pairs
from .segmentation import find_sentence_starts

_LEAST_LETTERS = 20


class HeldOut:
    """The sentences of some records, recognised whatever their spacing, punctuation and letter case."""

    def __init__(self, records: Iterable[Record], language: str) -> None:
        self.language = language
        self.left_out = 0
        self.keys: set[str] = set()
        for record in records:
            text = record["text"]
            self.keys.add(_key(text))
            spans = [*self._sentences(text), *(offset_pairs(record, "sentences") or ())]
            # The splitter also gives scraps, such as "Mr." in a tokenised corpus, and those are everywhere.
            self.keys.update(key for start, end in spans if len(key := _key(text[start:end])) >= _LEAST_LETTERS)

    def removed_from(self, record: Record) -> Iterator[Record]:
        """Yield the record, or else the stretches of its text between the held-out sentences."""
        text = record["text"]
        spans = [(0, len(text))] if _key(text) in self.keys else offset_pairs(record, "sentences")
        sentences = [(start, end, _key(text[start:end]) in self.keys) for start, end in spans or self._sentences(text)]
        if not (count := sum(is_held for _, _, is_held in sentences)):
            yield record
            return
        self.left_out += count
        for is_held, group in groupby(sentences, key=lambda sentence: sentence[2]):
            if not is_held:
                stretch = list(group)
                yield {"text": text[stretch[0][0] : stretch[-1][1]]}

    def _sentences(self, text: str) -> list[Span]:
        return list(pairwise([*find_sentence_starts(text, self.language), len(text)]))


def _key(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))
