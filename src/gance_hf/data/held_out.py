"""Keep certain sentences out of a body of text."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby, pairwise

from .record import Record, Span, offset_pairs
from .segmentation import find_sentence_starts

_LEAST_BYTES = 20  # shorter sentences, and scraps such as "Mr.", are everywhere


class HeldOut:
    """The sentences of some records, recognised whatever their spacing, punctuation and letter case.

    They are sought anywhere in a text, since the splitter may not cut it where they begin. A very short record is
    recognised only as a whole text or sentence.
    """

    def __init__(self, records: Iterable[Record], language: str) -> None:
        self.language = language
        self.left_out = 0
        self.whole: set[bytes] = set()
        self.by_opening: dict[bytes, set[bytes]] = defaultdict(set)
        for record in records:
            text = record["text"]
            self.whole.add(_key(text))
            for start, end in [(0, len(text)), *self._sentences(text), *(offset_pairs(record, "sentences") or ())]:
                if len(key := _key(text[start:end])) >= _LEAST_BYTES:
                    self.by_opening[key[:_LEAST_BYTES]].add(key)

    def removed_from(self, record: Record) -> Iterator[Record]:
        """Yield the record, or else the stretches of its text between the sentences that hold a held-out one."""
        text = record["text"]
        sentences = self._sentences(text)
        held = self._held([_key(text[start:end]) for start, end in sentences])
        if not held:
            yield record
            return
        self.left_out += len(held)
        for is_held, group in groupby(range(len(sentences)), key=held.__contains__):
            if not is_held:
                stretch = list(group)
                yield {"text": text[sentences[stretch[0]][0] : sentences[stretch[-1]][1]]}

    def _held(self, keys: list[bytes]) -> set[int]:
        joined, ends = b"".join(keys), list(accumulate(map(len, keys)))
        held = {index for index, key in enumerate(keys) if key in self.whole or joined in self.whole}
        for start in range(len(joined)):
            for key in self.by_opening.get(joined[start : start + _LEAST_BYTES], ()):
                if joined.startswith(key, start):
                    held.update(range(bisect_right(ends, start), bisect_left(ends, start + len(key)) + 1))
        return held

    def _sentences(self, text: str) -> list[Span]:
        return list(pairwise([*find_sentence_starts(text, self.language), len(text)]))


def _key(text: str) -> bytes:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold())).encode()
