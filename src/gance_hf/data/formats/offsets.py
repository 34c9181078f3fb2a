"""Offsets as annotation tools count them, which is not always by code point."""

import re
import reprlib
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, product

from ...errors import DataError
from ..changes import Changes
from ..record import Span
from ..segmentation import split_words

# Tools collapse the white space in a span's text, and Label Studio spells a line break as backslash and n.
_SPACING = re.compile(r"\s+|\\n")
_LAST_SINGLE_UNIT = "\uffff"


@dataclass(frozen=True)
class Selection:
    """A span at a tool's own offsets. `quote` is its text, if the file gives it, and `place` is for error messages."""

    place: str
    fragments: list[Span]
    quote: str | None


@dataclass(frozen=True)
class Counting:
    """A way to count characters. `line_break` is what every LF or CRLF counts as, or 0 if it counts as it stands."""

    utf16: bool = False
    line_break: int = 0
    byte_order_mark: bool = False

    def offsets(self, text: str) -> Sequence[int]:
        """Return the offset of each code point of the text, and of its end."""
        if self == CODE_POINTS:
            return range(len(text) + 1)
        widths = [2 if self.utf16 and character > _LAST_SINGLE_UNIT else 1 for character in text]
        for line_end in re.finditer(r"\r?\n", text) if self.line_break else ():
            widths[line_end.start()] += self.line_break - len(line_end[0])
        return list(accumulate(widths, initial=int(self.byte_order_mark)))

    def __str__(self) -> str:
        line_breaks = ["", "CRLF as one character", "line breaks as CRLF"][self.line_break]
        ways = ["UTF-16 units" * self.utf16, line_breaks, "the byte order mark" * self.byte_order_mark]
        return " and ".join(filter(None, ways)) or "code points"


CODE_POINTS = Counting()
UTF16 = Counting(utf16=True)


def code_point_spans(text: str, selections: list[Selection], usual: Counting, changes: Changes) -> list[Span]:
    """Return each selection from its first start to its last end, in code points.

    The counting is the one under which every quote matches. Where quotes are missing, it is the one that fits the
    words best. The tool's `usual` one wins a tie.
    """
    quoted = all(selection.quote is not None for selection in selections)
    countings = _countings(text, usual, quoted)
    readings: dict[Counting, list[Span]] = {}
    failures = []
    for counting in countings:
        offsets = counting.offsets(text)
        spans: list[Span] = []
        try:
            for selection in selections:
                spans.append(_span(text, selection, offsets))
        except DataError as error:
            failures.append((len(spans), error))
            continue
        readings[counting] = spans
        if quoted:
            break
    if not readings:
        raise max(failures, key=lambda failure: failure[0])[1]  # the counting that got furthest is the file's

    best = _closest_to_words(text, readings)
    if readings[best] != [_stretch(selection.fragments) for selection in selections]:
        changes[f"texts whose offsets count {best} converted"] += 1
    elif readings.get(countings[0]) != readings[best]:
        changes[f"texts whose offsets count {best}, not {countings[0]}, kept as they are"] += 1
    return readings[best]


def _countings(text: str, usual: Counting, quoted: bool) -> list[Counting]:
    """Return the countings that make a difference in this text, the usual one first."""
    units = [usual.utf16, not usual.utf16] if max(text, default="") > _LAST_SINGLE_UNIT else [False]
    # That a text once had CRLF is too bold a guess without quotes.
    line_breaks = [0, *[1] * ("\r\n" in text), *[2] * (quoted and "\n" in text)]
    marks = [True, False] if usual.byte_order_mark else [False]
    return [Counting(utf16, line_break, mark) for line_break, utf16, mark in product(line_breaks, units, marks)]


def _span(text: str, selection: Selection, offsets: Sequence[int]) -> Span:
    stated = ";".join(f"{start}:{end}" for start, end in selection.fragments)
    fragments = []
    for start, end in selection.fragments:
        first, last = bisect_left(offsets, start), bisect_left(offsets, end)
        if not (start <= end <= offsets[-1] and (offsets[first], offsets[last]) == (start, end)):
            raise DataError(f"{selection.place}: {stated} is not a span of this text of {len(text)} characters")
        fragments.append((first, last))
    if selection.quote is not None:
        found = " ".join(text[start:end] for start, end in fragments)
        if _SPACING.sub("", found) != _SPACING.sub("", selection.quote):
            raise DataError(
                f"{selection.place}: {stated} is {reprlib.repr(found)}, but the span's text is "
                f"{reprlib.repr(selection.quote)}; was the text edited after it was annotated?"
            )
    return _stretch(fragments)


def _stretch(fragments: list[Span]) -> Span:
    return min(start for start, _ in fragments), max(end for _, end in fragments)


def _closest_to_words(text: str, readings: dict[Counting, list[Span]]) -> Counting:
    if len(readings) == 1:
        return next(iter(readings))
    words = split_words(text)
    starts, ends = {start for start, _ in words}, {end for _, end in words}
    inside = {position for start, end in words for position in range(start + 1, end)}

    def misfit(counting: Counting) -> tuple[int, int]:
        """People often catch a space beside a word, and seldom cut a word."""
        spans = readings[counting]
        cuts = sum(edge in inside for span in spans for edge in span)
        return cuts, sum((start not in starts) + (end not in ends) for start, end in spans)

    return min(readings, key=misfit)
