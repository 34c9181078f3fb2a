"""Choose a backbone that can read the data."""

import logging
from collections import Counter
from collections.abc import Mapping

import regex

from ..data.record import Record
from ..data.segmentation import DEFAULT_LANGUAGE, Segmentation, base_language, segment
from ..processing_gance import GanceProcessor
from .presets import PRESETS

logger = logging.getLogger(__name__)

_SAMPLED_WORDS = 20_000
_MIN_WHOLE_SHARE = 2 / 3  # news has 0.9 and medical English 0.8; other languages in Latin script have about 0.5
_MAX_UNREAD_SHARE = 0.2
_MAX_KANA_SHARE = 0.05  # more makes it Japanese
_SCRIPT = regex.compile(r"(?P<han>\p{Han})|(?P<kana>[\p{Hiragana}\p{Katakana}])")


def segmented(records: list[Record], language: str | None) -> tuple[str, list[Segmentation]]:
    """Return the language, which unless given is English or evidently Chinese, and the records cut by its rules."""
    code = base_language(language or DEFAULT_LANGUAGE)
    segmentations = [segment(record, code) for record in records]
    evident = code if language else evident_language(segmentations, code)
    return (code, segmentations) if evident == code else segmented(records, evident)


def evident_language(segmentations: list[Segmentation], language: str) -> str:
    """Return "zh" for text that is mostly Chinese and was not called anything but English, else `language`."""
    if language != "en":
        return language
    words = _sample(segmentations)
    counts = Counter(match.lastgroup for word in words if (match := _SCRIPT.search(word)))
    is_chinese = counts["han"] > len(words) / 2 and counts["kana"] < _MAX_KANA_SHARE * len(words)
    return "zh" if is_chinese else language


def choose_encoder(segmentations: list[Segmentation], language: str, encoders: Mapping[str, str]) -> str:
    """Return the one of a preset's `encoders` for the language, unless it is English's and lacks too many words."""
    language = evident_language(segmentations, language)
    if language != "en":
        reason = f"the language is {language!r}"
    else:
        words = _tokenized(GanceProcessor.from_encoder_pretrained(encoders["en"]), segmentations)
        whole = sum(len(ids) == 1 for _, ids in words) / len(words) if words else 1.0
        if whole >= _MIN_WHOLE_SHARE:
            return encoders["en"]
        language, reason = "*", f"only {whole:.0%} of the words are in the English backbone's vocabulary"
    encoder = encoders.get(language, encoders["*"])
    kind = "multilingual backbone" if encoder == encoders["*"] else "backbone"
    logger.warning("Using the %s %s, since %s. Choose another with --encoder.", kind, encoder, reason)
    return encoder


def warn_if_unreadable(processor: GanceProcessor, segmentations: list[Segmentation]) -> None:
    """A word is unread if the vocabulary has no entry for it, or spells it letter by letter or byte by byte."""
    words = _tokenized(processor, segmentations)
    unread = sum(processor.tokenizer.unk_token_id in ids or len(ids) >= max(2, len(word)) for word, ids in words)
    if unread > _MAX_UNREAD_SHARE * len(words):
        logger.warning(
            "The backbone's vocabulary cannot read %.0f%% of the words, so the model will be poor. Use a backbone for "
            "this language, or %s.",
            100 * unread / len(words),
            PRESETS["default"].encoders["*"],
        )


def _tokenized(processor: GanceProcessor, segmentations: list[Segmentation]) -> list[tuple[str, list[int]]]:
    words = _sample(segmentations)
    tokens = processor.subwords.tokenize(words)
    return [(word.strip(), tokens[word]) for word in words]


def _sample(segmentations: list[Segmentation]) -> list[str]:
    """Return words from all over the data."""
    total = sum(len(segmentation.words) for segmentation in segmentations)
    stride = max(1, min(total // _SAMPLED_WORDS, len(segmentations) // 100))
    return [word for item in segmentations[::stride] for word in item.spellings if word.strip()[:1].isalpha()]
