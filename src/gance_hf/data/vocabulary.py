"""The words that have a vector of their own, and files of pretrained vectors."""

import logging
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ..errors import DataError
from .files import numbered_lines

logger = logging.getLogger(__name__)

_MIN_COUNT = 2
_COMMON_WORDS = 200_000


def frequent_words(words: Iterable[str]) -> list[str]:
    """Return the words that occur twice, in lower case. The rest teach a model its vector for unknown words."""
    return sorted(word for word, count in Counter(map(str.lower, words)).items() if count >= _MIN_COUNT)


def read_word_vectors(path: Path, wanted: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """Read a word2vec or GloVe text file: its first 200,000 words, which are its commonest, and all of `wanted`."""
    wanted = {form for word in wanted for form in (word, word.lower())}
    vectors: dict[str, np.ndarray] = {}
    size = total = 0
    for number, line in numbered_lines(path):
        if not (line := line.replace("\t", " ").rstrip(" \r\n")):
            continue
        if not size:
            fields = _fields(line)
            if len(fields) == 2 and all(map(str.isdecimal, fields)):  # word2vec opens with its count and width
                size = int(fields[1])
                continue
            size = len(fields) - 1
        total += 1
        if total <= _COMMON_WORDS or line.partition(" ")[0] in wanted:
            word, vector = _entry(line, size, f"{path}, line {number}")
            vectors.setdefault(word, vector)
    if wanted.isdisjoint(vectors):
        raise DataError(f"{path} has a vector for none of the training data's words")
    logger.info("Keeping %d of the %d word vectors in %s.", len(vectors), total, path)
    return list(vectors), np.stack(list(vectors.values()))


def _fields(line: str) -> list[str]:
    """Split at plain spaces alone: in published files, some words are spaces of other kinds."""
    return [field for field in line.split(" ") if field]


def _entry(line: str, size: int, place: str) -> tuple[str, np.ndarray]:
    fields = _fields(line)
    word, numbers = " ".join(fields[:-size]), fields[-size:]  # GloVe has a few words with spaces in them
    try:
        vector = np.array(numbers, dtype=np.float32)
    except ValueError:
        vector = np.empty(0, np.float32)
    if not word or len(vector) != size or not np.isfinite(vector).all():
        raise DataError(f"{place}: expected a word and {size or 'its'} numbers, as in a word2vec or GloVe text file")
    return word, vector
