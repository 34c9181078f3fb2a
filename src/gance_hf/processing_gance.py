"""The processor: records to windows, and windows to tensors."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, Self

from transformers import AutoConfig, AutoTokenizer, BatchFeature, PreTrainedTokenizerBase, ProcessorMixin

from .configuration_gance import GanceConfig
from .data.annotations import Annotations, read_records
from .data.document import Document
from .data.full_stops import without_full_stops
from .data.record import Record
from .data.schema import infer_labels
from .data.segmentation import Segmentation, base_language, segment
from .data.triples import undecided_relations
from .data.windows import cut_windows
from .errors import DataError, UsageError
from .layers.indexing import padded
from .remote_code import PROCESSOR_AUTO_MAP, NeverCopied, write_stub

Example = dict[str, Any]
"""One window, as lists under the names of the model's arguments."""

DEFAULT_WINDOW_TOKENS = 256
MAX_WINDOW_TOKENS = 512
_MIN_WINDOW_TOKENS = 8
_MAX_WORD_TOKENS = 32


class GanceProcessor(NeverCopied, ProcessorMixin):
    """Cuts text into windows of whole sentences, in the same way for training and extraction.

    Args:
        tokenizer: The backbone's tokenizer.
        language: The language code by which sentences are split.
        window_sentences: The most sentences in a window, and so the reach of a relation.
        window_tokens: The most sub-tokens in a window. Longer sentences are read in overlapping pieces.
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        language: str = "en",
        window_sentences: int = 1,
        window_tokens: int = DEFAULT_WINDOW_TOKENS,
    ) -> None:
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise UsageError(f"the tokenizer of {tokenizer.name_or_path} has no vocabulary; is tokenizer.json missing?")
        window_tokens = min(window_tokens, tokenizer.model_max_length)
        if window_sentences < 1 or window_tokens < _MIN_WINDOW_TOKENS:
            raise UsageError(f"a window needs at least 1 sentence and {_MIN_WINDOW_TOKENS} sub-tokens")
        super().__init__(tokenizer)
        self.language = base_language(language)
        self.window_sentences = window_sentences
        self.window_tokens = window_tokens
        self.auto_map = dict(PROCESSOR_AUTO_MAP)

    @classmethod
    def from_encoder_pretrained(cls, name: str | os.PathLike[str], **settings: Any) -> Self:
        """Build the processor for a backbone on the Hub or in a folder. `settings` go to the constructor."""
        tokenizer = AutoTokenizer.from_pretrained(name)
        if (positions := getattr(AutoConfig.from_pretrained(name), "max_position_embeddings", None) or 0) > 0:
            # Not every tokenizer knows its model's limit, and the RoBERTa family reserves two positions.
            tokenizer.model_max_length = min(tokenizer.model_max_length, positions - 2)
        return cls(tokenizer, **settings)

    @classmethod
    def from_dict(cls, processor_dict: dict[str, Any], **kwargs: Any) -> Any:
        if "window_sentences" not in processor_dict:
            raise UsageError(
                "there is no processor_config.json of gance-hf here. A checkpoint needs its processor saved with it; "
                "for a plain backbone, call GanceProcessor.from_encoder_pretrained"
            )
        return super().from_dict(processor_dict, **kwargs)

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        write_stub(Path(save_directory))
        return super().save_pretrained(os.fspath(save_directory), *args, **kwargs)

    def __call__(self, text: str | Sequence[str], return_tensors: str = "pt") -> BatchFeature:
        """Return the model's inputs for all the windows of one or more texts, in order."""
        records = [{"text": item} for item in ([text] if isinstance(text, str) else text)]
        examples = [example for document in self.documents(records) for example in self.examples(document)]
        if not examples:
            raise DataError("the text holds no words, so there is nothing for a model to read")
        return BatchFeature(self.collate(examples), tensor_type=return_tensors)

    def documents(self, records: Iterable[Mapping[str, Any]], break_at_entities: bool = False) -> list[Document]:
        """Segment, tokenise and window each record. Its annotations play no part, unless `break_at_entities`."""
        segmentations = [
            segment(
                record, self.language, [(e["start"], e["end"]) for e in record["entities"]] if break_at_entities else ()
            )
            for record in records
        ]
        return self.windowed(segmentations)

    def windowed(self, segmentations: list[Segmentation]) -> list[Document]:
        """Tokenise and window texts that are already segmented."""
        budget = self.window_tokens - sum(map(len, self._frame))
        spellings = [segmentation.spellings() for segmentation in segmentations]
        tokens = self.tokenize_words(chain.from_iterable(spellings), min(_MAX_WORD_TOKENS, budget // 2))
        documents = []
        for segmentation, words in zip(segmentations, spellings, strict=True):
            word_tokens = [tokens[word] for word in words]
            sizes = [len(ids) for ids in word_tokens]
            windows = cut_windows(sizes, segmentation.sentence_starts, self.window_sentences, budget)
            documents.append(Document(segmentation, word_tokens, windows))
        return documents

    def tokenize_words(self, words: Iterable[str], limit: int = _MAX_WORD_TOKENS) -> dict[str, list[int]]:
        """Map each distinct word to its sub-tokens: at least one, and at most `limit`."""
        distinct = list(dict.fromkeys(words))
        if not distinct:
            return {}
        encoded = self.tokenizer(
            distinct,
            add_special_tokens=False,
            split_special_tokens=True,
            return_attention_mask=False,
            return_token_type_ids=False,
            verbose=False,
        )
        tokens = {}
        for word, ids in zip(distinct, encoded["input_ids"], strict=True):
            if ids and ids[0] == self._word_marker and not word.startswith(" "):
                ids = ids[1:]
            tokens[word] = ids[:limit] or [self.tokenizer.unk_token_id or 0]
        return tokens

    def examples(self, document: Document) -> list[Example]:
        """Return the model's inputs for each window."""
        opening, closing = self._frame
        return [
            {
                "input_ids": [*opening, *chain.from_iterable(words), *closing],
                "word_starts": list(accumulate(map(len, words[:-1]), initial=len(opening))),
            }
            for words in (document.word_tokens[start:end] for start, end in document.windows)
        ]

    def training_examples(self, annotations: Annotations, config: GanceConfig) -> list[Example]:
        """Return one labelled example for each window, for `transformers.Trainer` or a loop of your own."""
        records = read_records(annotations)
        if ruled_out := config.rules_out(infer_labels(records)):
            raise DataError(f"the model cannot learn {ruled_out[0]}; allow it in `type_pairs` or `reflexive_types`")
        return self.labelled(records, self.documents(records), config)

    def labelled(self, records: list[Record], documents: list[Document], config: GanceConfig) -> list[Example]:
        """As `training_examples`, for checked records and their documents."""
        entity_ids = _type_ids(records, "entities", config.entity_types)
        relation_ids = _type_ids(records, "relations", config.relation_types)
        examples = []
        for record, document in zip(without_full_stops(records), documents, strict=True):
            windows = zip(
                self.examples(document),
                document.annotations(record),
                document.annotations(record | {"relations": undecided_relations(record)}),
                strict=True,
            )
            for example, (entities, relations), (_, undecided) in windows:
                labels = {
                    "entity_labels": [(start, end, entity_ids[name]) for start, end, name in entities],
                    "relation_labels": [(head, tail, relation_ids[name]) for head, tail, name in relations],
                    "undecided_labels": [(head, tail, relation_ids[name]) for head, tail, name in undecided],
                }
                examples.append(example | labels)
        return examples

    def collate(self, examples: Sequence[Example], length: int = 1) -> dict[str, Any]:
        """Pad examples into a batch of at least `length` sub-tokens. It serves as a `data_collator`."""
        input_ids = [example["input_ids"] for example in examples]
        batch = {
            "input_ids": padded(input_ids, value=self.tokenizer.pad_token_id or 0, length=length),
            "attention_mask": padded([[1] * len(ids) for ids in input_ids], value=0, length=length),
            "word_starts": padded([example["word_starts"] for example in examples]),
        }
        for key in ("entity_labels", "relation_labels", "undecided_labels", "given_entities"):
            if key in examples[0]:
                batch[key] = padded([example[key] for example in examples], 3)
        return batch

    @cached_property
    def _frame(self) -> tuple[list[int], list[int]]:
        """The special tokens that open and close a sequence."""
        probe = self.tokenizer("a", return_special_tokens_mask=True)
        ids, special = probe["input_ids"], probe["special_tokens_mask"]
        return ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]

    @cached_property
    def _word_marker(self) -> int | None:
        """The lone space that SentencePiece puts before any input, even a word that had none before it."""
        marker = self.tokenizer.convert_tokens_to_ids("\N{LOWER ONE EIGHTH BLOCK}")
        return None if marker == self.tokenizer.unk_token_id else marker


def _type_ids(records: list[Record], key: str, names: list[str]) -> dict[str, int]:
    if unknown := sorted({item["type"] for record in records for item in record[key]} - set(names)):
        raise DataError(f"the {key} have the types {unknown}, which are not among the model's {names}")
    return {name: index for index, name in enumerate(names)}
