import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gance_hf import UsageError
from gance_hf.data.segmentation import base_language, find_sentence_starts, segment, split_words
from gance_hf.data.windows import cut_windows, deciding_window


def words(text):
    return [text[start:end] for start, end in split_words(text)]


def sentences(text):
    return [text[start:end].strip() for start, end in pairwise([*find_sentence_starts(text, "en"), len(text)])]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ohio's U.S.-based 10mg.", ["Ohio", "'s", "U", ".", "S", ".", "-", "based", "10", "mg", "."]),
        ("我在IBM工作", ["我", "在", "IBM", "工", "作"]),
        ("서울에서 हिन्दी", ["서", "울", "에", "서", "हिन्दी"]),
        ("Cafe\u0301 co\u00adop\u200bx\x00y", ["Cafe\u0301", "co\u00adop", "x", "y"]),
        ("👩\u200d🔬🇫🇷", ["👩\u200d🔬", "🇫🇷"]),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


@given(st.text(st.characters()))
def test_words_are_in_order_and_cover_all_that_is_visible(text):
    segmentation = segment({"text": text}, "en")
    offsets = [offset for word in segmentation.words for offset in word]
    assert offsets == sorted(offsets)
    covered = {position for start, end in segmentation.words for position in range(start, end)}
    left_out = [character for position, character in enumerate(text) if position not in covered]
    assert all(c.isspace() or unicodedata.category(c) in ("Cc", "Cf", "Cs") for c in left_out)
    assert segmentation.sentence_starts[:1] == [0] * bool(segmentation.words)


def test_tokenised_text_is_spelled_as_prose():
    tokenised, prose = "Ohio 's drug - induced rash ( 5 % ) , he said .", "Ohio's drug-induced rash (5%), he said."
    assert segment({"text": tokenised}, "en").spellings == segment({"text": prose}, "en").spellings
    assert "".join(segment({"text": tokenised}, "en").spellings) == f" {prose}"


def test_abbreviations_and_closing_quotes_start_no_sentence():
    assert sentences("Dr. Snow met her. He left. ' '") == ["Dr. Snow met her.", "He left. ' '"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \t\n"])
def test_a_blank_line_ends_a_sentence_and_a_line_break_does_not(line_end):
    text = "***\n\nA heading\n\nIt rained\nall day."
    assert [s.split() for s in sentences(text.replace("\n", line_end))] == [s.split() for s in text.split("\n\n")]


def test_a_stray_quote_does_not_swallow_the_sentences_after_it():
    parts = ['It was a 5" nail.', *["Then it rained all day."] * 40, "(She left.)", 'It was a 6" nail.']
    assert sentences(" ".join(parts)) == parts


def test_a_title_that_is_a_question_ends_no_sentence():
    parts = ["《你好吗？》是周杰伦演唱的歌曲。", "他很好。"]
    assert sentences("".join(parts)) == parts


def test_no_sentence_starts_inside_a_given_entity():
    record = {"text": "He saw Wow! The Musical. It rained."}
    assert segment(record, "en").sentence_starts == [0, 4, 7]
    assert segment(record, "en", [(7, 23)]).sentence_starts == [0, 7]


def test_language_codes():
    assert [base_language(code) for code in ("de-DE", "DE", "en_US", "zh-Hans-CN")] == ["de", "de", "en", "zh"]
    with pytest.raises(UsageError, match="english"):
        base_language("english")


def test_own_segmentation_is_kept():
    record = {"text": "Go. I don't", "words": [[0, 3], [4, 5], [6, 8], [8, 11]], "sentences": [[0, 11]]}
    segmentation = segment(record, "en")
    assert segmentation.sentence_starts == [0]
    assert (6, 8) in segmentation.words
    assert segmentation.char_span(*segmentation.widened(0, 1)) == (0, 3)


def test_fields_that_only_share_the_name_are_ignored():
    record = {"text": "It rained. It stopped."}
    assert segment(record | {"words": 4, "sentences": ["It rained."]}, "en") == segment(record, "en")


def test_windows_are_whole_sentences():
    assert cut_windows([1] * 9, [0, 3, 6], reach=1, budget=50) == [(0, 3), (3, 6), (6, 9)]
    assert cut_windows([1] * 9, [0, 3, 6], reach=2, budget=50) == [(0, 6), (3, 9)]
    assert cut_windows([1] * 9, [0, 3, 6], reach=5, budget=50) == [(0, 9)]
    assert cut_windows([], [], reach=1, budget=50) == []


def test_a_long_sentence_is_read_in_overlapping_pieces():
    windows = cut_windows([1] * 20, [0], reach=1, budget=10)
    assert windows == [(0, 10), (5, 15), (10, 20)]
    assert [deciding_window(windows, word, word + 1) for word in (0, 6, 8, 11, 13, 19)] == [0, 0, 1, 1, 2, 2]


@given(
    st.lists(st.lists(st.integers(1, 5), min_size=1, max_size=12), max_size=8), st.integers(1, 3), st.integers(10, 40)
)
def test_windows_fit_and_hold_every_run_of_sentences_that_fits(sentence_sizes, reach, budget):
    sizes = [size for sentence in sentence_sizes for size in sentence]
    edges = [sum(map(len, sentence_sizes[:count])) for count in range(len(sentence_sizes) + 1)]
    windows = cut_windows(sizes, edges[:-1], reach, budget)
    assert {word for window in windows for word in range(*window)} == set(range(len(sizes)))
    assert all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(windows))
    for start, end in windows:
        assert sum(sizes[start:end]) <= budget
        assert sum(start < edge < end for edge in edges) < reach
    for first, last in zip(edges, edges[reach:], strict=False):
        assert sum(sizes[first:last]) > budget or any(start <= first and last <= end for start, end in windows)
