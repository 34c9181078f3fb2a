"""Cut text into words and sentences, by one rule for training and extraction."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import regex
import sentencex

from ..errors import DataError, UsageError
from .record import Span, offset_pairs

# In these scripts a name does not end at a space, so each character is a word.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[\p{{L}}--{_UNSPACED}]"
_CLITIC = r"['’](?i:s|t|d|m|re|ve|ll)\b"
_JOINER = r"[\u00ad\u200c\u200d\u2060]"
_LETTERS = rf"{_LETTER}[{_LETTER}\p{{M}}]*(?:{_JOINER}+[{_LETTER}\p{{M}}]+)*"
_FLAG = r"\p{Regional_Indicator}{1,2}"  # \X matches these too, but in quadratic time
_VISIBLE_CHARACTER = r"(?![\s\p{Cc}\p{Cf}\p{Cs}])\X"
_WORD = regex.compile("|".join([_LETTERS, r"\d+", _CLITIC, _FLAG, _VISIBLE_CHARACTER]), regex.V1)
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Cs}]")
_TAKES_NO_SPACE_BEFORE = regex.compile(rf"[.,;:!?%)\]}}/-]|{_CLITIC}")
_TAKES_NO_SPACE_AFTER = frozenset("([{$/-")

_BLANK_LINE = regex.compile(r"(?>\r\n|[\r\n])[^\S\r\n]*[\r\n]|\u2029")
_SURROGATE = regex.compile(r"\p{Cs}")
_QUOTE_OR_BRACKET = regex.compile(r"(?<!\w)['’]|['’](?!\w)|[[\p{Quotation_Mark}\p{Ps}\p{Pe}`]--['’]]", regex.V1)
_OPENING_MARKS = regex.compile(r"(?r)(?<=\s)[\p{Quotation_Mark}\p{Ps}`]+")
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}]")
_LINE_BREAK = regex.compile(r"\r\n|[\r\n]")
_END_OF_TITLE = "》"  # a question mark before it belongs to the title, and the sentence goes on
_LONGEST_PLAUSIBLE_SENTENCE = 500
_NARROWEST_PROSE = 30  # characters in a line, on average
_MAX_TEXT_CHARACTERS = 10_000_000

DEFAULT_LANGUAGE = "en"
CASES = 3
"""How many values `Segmentation.cases` has."""


@dataclass(frozen=True)
class Segmentation:
    """A text with its words, as character spans, and its sentences, as the index of each one's first word.

    `own_words` are the record's own `words`, if any. Each is one or more of `words`.
    """

    text: str
    words: list[Span]
    sentence_starts: list[int]
    own_words: list[Span]

    def word_range(self, start: int, end: int) -> Span:
        """Return the range of words that the characters `start:end` touch; it is empty if they touch none."""
        return _touched(self.words, start, end)

    def widened(self, first: int, end: int) -> Span:
        """Widen a range of words to whole words of the record's own: a corpus's entities never cut those."""
        start, stop = self.char_span(first, end)
        own = self.own_words[slice(*_touched(self.own_words, start, stop))]
        return self.word_range(min(start, own[0][0]), max(stop, own[-1][1])) if own else (first, end)

    def char_span(self, first: int, end: int) -> Span:
        return self.words[first][0], self.words[end - 1][1]

    def sentences_spanned(self, first: int, end: int) -> int:
        return bisect_right(self.sentence_starts, end - 1) - bisect_right(self.sentence_starts, first) + 1

    @cached_property
    def spellings(self) -> list[str]:
        """Each word as prose spells it, with a leading space or none.

        Subword vocabularies tell "Ohio ." from "Ohio.". Spelling both alike lets a model that was trained on a
        tokenised corpus read ordinary text.
        """
        sentence_starts = set(self.sentence_starts)
        spellings = []
        previous, previous_end = "", 0
        for index, (start, end) in enumerate(self.words):
            word = self.text[start:end]
            if not word.isascii():
                word = unicodedata.normalize("NFC", _INVISIBLE.sub("", word))
            spaced = index in sentence_starts or (
                start > previous_end
                and previous not in _TAKES_NO_SPACE_AFTER
                and not _TAKES_NO_SPACE_BEFORE.match(word)
            )
            spellings.append(f" {word}" if spaced else word)
            previous, previous_end = word, end
        return spellings

    def bare_words(self) -> list[str]:
        return [spelling.removeprefix(" ") for spelling in self.spellings]

    def cases(self) -> list[int]:
        """Return 0 for each word without capitals, 1 for one of several letters in capitals, and 2 for the rest."""
        return [0 if word == word.lower() else 1 if word.isupper() and word[1:] else 2 for word in self.bare_words()]


def _touched(spans: list[Span], start: int, end: int) -> Span:
    return bisect_right(spans, start, key=lambda span: span[1]), bisect_left(spans, end, key=lambda span: span[0])


def segment(record: Mapping[str, Any], language: str, entities: Sequence[Span] = ()) -> Segmentation:
    """Segment a record's text. Its own `sentences` are kept, and its own `words` cut words further.

    Words are also cut at the edges of `entities`, and no sentence starts inside one.
    """
    text = record["text"]
    check_length(text)
    own_words = offset_pairs(record, "words") or []
    words = split_words(text, [*own_words, *entities])
    if sentences := offset_pairs(record, "sentences"):
        boundaries = [offset for sentence in sentences for offset in sentence]
    else:
        boundaries = find_sentence_starts(text, language)
    word_starts = [start for start, _ in words]
    first_words = {bisect_left(word_starts, offset) for offset in [0, *boundaries]}
    inside = {word for start, end in entities for word in range(*_touched(words, start, end))[1:]}
    return Segmentation(text, words, sorted(first_words - inside - {len(words)}), own_words)


def check_length(text: str) -> None:
    """A text is held whole, with its words, windows and results."""
    if len(text) > _MAX_TEXT_CHARACTERS:
        raise DataError(f"the text has {len(text):,} characters, and the limit is {_MAX_TEXT_CHARACTERS:,}; split it")


def base_language(code: str) -> str:
    """Reduce a code such as "de-CH" or "en_US" to its language, which is all that sentencex understands."""
    if not (match := regex.fullmatch(r"([a-z]{2,3})(?:[-_]\w+)*", code.lower())):
        raise UsageError(f'the language must be a code such as "en", "de" or "zh", not {code!r}')
    return str(match[1])


def split_words(text: str, breaks: Iterable[Span] = ()) -> list[Span]:
    """Return runs of letters, runs of digits and single other characters, none crossing an edge of `breaks`."""
    words = [match.span() for match in _WORD.finditer(text)]
    edges = sorted({offset for span in breaks for offset in span})
    if not edges:
        return words
    return [
        piece
        for start, end in words
        for piece in pairwise([start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end])
    ]


def without_surrogates(text: str) -> str:
    """Blank the halves of surrogate pairs, which libraries written in Rust refuse."""
    return _SURROGATE.sub(" ", text)


def find_sentence_starts(text: str, language: str) -> list[int]:
    """Return the offset at which each sentence starts."""
    text = without_surrogates(text)
    paragraphs = pairwise([0, *(blank.end() for blank in _BLANK_LINE.finditer(text)), len(text)])
    found = [start + offset for start, end in paragraphs for offset in _sentencex_starts(text[start:end], language)]
    starts = []
    for start, end in pairwise([*found, len(text)]):
        starts.append(start)
        # sentencex never splits inside quotes or brackets, so a stray one ("the '82 budget") can swallow pages.
        if end - start > _LONGEST_PLAUSIBLE_SENTENCE:
            for offset in _sentencex_starts(_QUOTE_OR_BRACKET.sub(" ", text[start:end]), language)[1:]:
                opening = _OPENING_MARKS.match(text, start, start + offset)
                starts.append(opening.start() if opening else start + offset)
    return [offset for start, end in pairwise([*starts, len(text)]) for offset in _item_starts(text, start, end)]


def _item_starts(text: str, start: int, end: int) -> list[int]:
    """An overlong sentence of short lines, most not in lower case, is a list, whose items would run together."""
    breaks = _LINE_BREAK.finditer(text, start, end) if end - start > _LONGEST_PLAUSIBLE_SENTENCE else ()
    lines = [start, *(match.end() for match in breaks if match.end() < end)]
    run_on = sum(text[line : line + 1].islower() for line in lines)
    return lines if end - start < _NARROWEST_PROSE * len(lines) and run_on < len(lines) / 2 else [start]


def _sentencex_starts(paragraph: str, language: str) -> list[int]:
    """A stretch of punctuation alone, such as a closing quote, stays with the sentence before it."""
    later = sentencex.get_sentence_boundaries(language, paragraph)[1:]
    starts = (sentence["start_index"] for sentence in later if _ALPHANUMERIC.search(sentence["text"]))
    return [0, *(start for start in starts if paragraph[start - 1] != _END_OF_TITLE)]
