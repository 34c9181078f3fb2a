"""Spell words in a tokenizer's sub-tokens, and lay them out as a transformer's input."""

import os
import random
from collections.abc import Iterable
from itertools import accumulate, chain
from typing import Any, Self

from transformers import AutoConfig, AutoTokenizer, BertTokenizer, PreTrainedTokenizerBase

from .data.document import Document
from .data.segmentation import Segmentation
from .data.windows import cut_windows
from .remote_code import NO_FOREIGN_CODE

type Example = dict[str, Any]
"""One window, as lists under the names of the model's arguments."""

_MAX_WORD_TOKENS, _MAX_WORD_CHARACTERS = 32, 4096
_PROBE_ROWS, _PROBE_TOKENS = 8, 30


def load_tokenizer(name: str | os.PathLike[str], **options: Any) -> PreTrainedTokenizerBase:
    options = NO_FOREIGN_CODE | options
    tokenizer = AutoTokenizer.from_pretrained(name, **options)
    if (positions := getattr(AutoConfig.from_pretrained(name, **options), "max_position_embeddings", None) or 0) > 0:
        # Not every tokenizer knows its model's limit, and the RoBERTa family reserves two positions.
        tokenizer.model_max_length = min(tokenizer.model_max_length, positions - 2)
    return tokenizer


def word_counter() -> PreTrainedTokenizerBase:
    """Return a tokenizer to which words are unknown, and so one token each. It measures windows without a backbone."""
    tokens = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a")
    return BertTokenizer({token: number for number, token in enumerate(tokens)})


class Subwords:
    """Tokenises each distinct word alone, so that offsets never depend on the tokenizer."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self.tokenizer = tokenizer
        probe = tokenizer("a", return_special_tokens_mask=True)
        ids, special = probe["input_ids"], probe["special_tokens_mask"]
        self.opening, self.closing = ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]
        # SentencePiece puts this lone space before any input, even a word that had none before it.
        marker = tokenizer.convert_tokens_to_ids("\N{LOWER ONE EIGHTH BLOCK}")
        self.word_marker = None if marker == tokenizer.unk_token_id else marker
        self.ignores_case = tokenizer("A")["input_ids"] == ids

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # transformers copies a processor's attributes whenever it describes it

    def tokenize(self, words: Iterable[str], limit: int = _MAX_WORD_TOKENS) -> dict[str, list[int]]:
        """Map each distinct word to its sub-tokens: at least one, and at most `limit`."""
        unknown = self.tokenizer.unk_token_id
        tokens = self._encoded(words)
        # bert-base-chinese keeps the case of its input, but has only lower-case entries.
        unread = [word for word, ids in tokens.items() if unknown in ids and word != word.lower()]
        lowered = self._encoded(map(str.lower, unread))
        tokens |= {word: lowered[word.lower()] for word in unread}
        return {word: ids[:limit] or [unknown or 0] for word, ids in tokens.items()}

    def documents(self, segmentations: list[Segmentation], sentences: int, tokens: int) -> list[Document]:
        """Tokenise texts, and cut them into windows of at most so many sentences and sub-tokens."""
        budget = tokens - len(self.opening) - len(self.closing)
        spellings = [segmentation.spellings for segmentation in segmentations]
        known = self.tokenize(chain.from_iterable(spellings), min(_MAX_WORD_TOKENS, budget // 2))
        documents = []
        for segmentation, words in zip(segmentations, spellings, strict=True):
            word_tokens = [known[word] for word in words]
            windows = cut_windows([len(ids) for ids in word_tokens], segmentation.sentence_starts, sentences, budget)
            documents.append(Document(segmentation, word_tokens, windows))
        return documents

    def examples(self, document: Document) -> list[Example]:
        """Return each window's sub-tokens, and the position at which each of its words starts."""
        return [
            {
                "input_ids": [*self.opening, *chain.from_iterable(words), *self.closing],
                "word_starts": list(accumulate(map(len, words[:-1]), initial=len(self.opening))),
            }
            for words in (document.word_tokens[start:end] for start, end in document.windows)
        ]

    def probe(self) -> list[list[int]]:
        """Return windows of common sub-tokens, always the same. Any text shows which channels of a model run large."""
        rng, size = random.Random(0), len(self.tokenizer)
        length = min(_PROBE_TOKENS, self.tokenizer.model_max_length - len(self.opening) - len(self.closing))
        stop = self.tokenize(["."])["."][-1]
        return [
            [*self.opening, *rng.choices(range(size // 30, size // 4 + 1), k=length - 1), stop, *self.closing]
            for _ in range(_PROBE_ROWS)
        ]

    def _encoded(self, words: Iterable[str]) -> dict[str, list[int]]:
        distinct = list(dict.fromkeys(words))
        if not distinct:
            return {}
        encoded = self.tokenizer(
            [word[:_MAX_WORD_CHARACTERS] for word in distinct],
            add_special_tokens=False,
            split_special_tokens=True,
            return_attention_mask=False,
            return_token_type_ids=False,
            verbose=False,
        )
        return {
            word: ids[1:] if ids and ids[0] == self.word_marker and not word.startswith(" ") else ids
            for word, ids in zip(distinct, encoded["input_ids"], strict=True)
        }
