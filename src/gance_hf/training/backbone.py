"""Choose a backbone that can read the data."""

import logging

from ..data.segmentation import Segmentation
from ..processing_gance import GanceProcessor

logger = logging.getLogger(__name__)

ENGLISH_ENCODER = "FacebookAI/roberta-base"
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"

_SAMPLED_WORDS = 20_000
_MIN_WHOLE_SHARE = 2 / 3  # news has 0.9 and medical English 0.8; other languages in Latin script have about 0.5
_MAX_UNREAD_SHARE = 0.2


def choose_encoder(segmentations: list[Segmentation], language: str) -> str:
    """Return the English backbone, unless the language is another or its vocabulary lacks too many of the words."""
    if language != "en":
        reason = f"the language is {language!r}"
    else:
        words = _sample(GanceProcessor.from_encoder_pretrained(ENGLISH_ENCODER), segmentations)
        whole = sum(len(ids) == 1 for _, ids in words) / len(words) if words else 1.0
        if whole >= _MIN_WHOLE_SHARE:
            return ENGLISH_ENCODER
        reason = f"only {whole:.0%} of the words are in the English backbone's vocabulary"
    logger.warning(
        "Using the multilingual backbone %s, since %s. Choose another with --encoder.", MULTILINGUAL_ENCODER, reason
    )
    return MULTILINGUAL_ENCODER


def warn_if_unreadable(processor: GanceProcessor, segmentations: list[Segmentation]) -> None:
    """A word is unread if the vocabulary has no entry for it, or spells it letter by letter or byte by byte."""
    words = _sample(processor, segmentations)
    unread = sum(processor.tokenizer.unk_token_id in ids or len(ids) >= max(2, len(word)) for word, ids in words)
    if unread > _MAX_UNREAD_SHARE * len(words):
        logger.warning(
            "The backbone's vocabulary cannot read %.0f%% of the words, so the model will be poor. Use a backbone for "
            "this language, or %s.",
            100 * unread / len(words),
            MULTILINGUAL_ENCODER,
        )


def _sample(processor: GanceProcessor, segmentations: list[Segmentation]) -> list[tuple[str, list[int]]]:
    """Return words from all over the data, with their sub-tokens."""
    total = sum(len(segmentation.words) for segmentation in segmentations)
    stride = max(1, min(total // _SAMPLED_WORDS, len(segmentations) // 100))
    words = [word for item in segmentations[::stride] for word in item.spellings() if word.strip()[:1].isalpha()]
    tokens = processor.tokenize_words(words)
    return [(word.strip(), tokens[word]) for word in words]
