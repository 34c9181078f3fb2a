"""Cut a text into the windows that a model reads, and settle which window decides what."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from .record import Span


def cut_windows(word_sizes: Sequence[int], sentence_starts: Sequence[int], reach: int, budget: int) -> list[Span]:
    """Return word ranges of up to `reach` sentences and `budget` sub-tokens that together hold every word.

    A window starts at each sentence, and at every half budget within a long one, so that the pieces of a sentence
    overlap. Starts and ends both increase. No word may be larger than half the budget.
    """
    tokens_before = [0, *accumulate(word_sizes)]
    units = list(_units(tokens_before, sentence_starts, budget // 2))
    windows: list[Span] = []
    last = 0
    for first, (sentence, start, _) in enumerate(units):
        last = max(last, first)
        while last + 1 < len(units):
            next_sentence, _, next_end = units[last + 1]
            if next_sentence >= sentence + reach or tokens_before[next_end] - tokens_before[start] > budget:
                break
            last += 1
        end = units[last][2]
        if not windows or end > windows[-1][1]:
            windows.append((start, end))
    return windows


def _units(tokens_before: list[int], sentence_starts: Sequence[int], size: int) -> Iterator[tuple[int, int, int]]:
    """Yield (sentence, first word, end word) for stretches of one sentence and at most `size` sub-tokens."""
    for sentence, (start, sentence_end) in enumerate(pairwise([*sentence_starts, len(tokens_before) - 1])):
        while start < sentence_end:
            end = min(sentence_end, bisect_right(tokens_before, tokens_before[start] + size) - 1)
            yield sentence, start, end
            start = end


def windows_holding(windows: Sequence[Span], start: int, end: int) -> range:
    """Return the indices of the windows that hold all the words `start:end`."""
    first = bisect_left(windows, end, key=lambda window: window[1])
    return range(first, bisect_right(windows, start, key=lambda window: window[0]))


def deciding_window(windows: Sequence[Span], start: int, end: int) -> int:
    """Return the index of the window in which the words `start:end` lie most centrally."""
    return max(
        windows_holding(windows, start, end),
        key=lambda index: min(start - windows[index][0], windows[index][1] - end),
    )
