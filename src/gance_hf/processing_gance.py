"""The processor: records to windows, and windows to tensors."""

import copy
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import torch
from transformers import BatchFeature, PreTrainedTokenizerBase, ProcessorMixin
from transformers.utils import PROCESSOR_NAME

from .configuration_gance import GanceConfig
from .data.annotations import Annotations, read_records
from .data.document import Document
from .data.full_stops import without_full_stops
from .data.record import Record
from .data.schema import infer_labels, type_counts
from .data.segmentation import DEFAULT_LANGUAGE, Segmentation, base_language, segment
from .data.triples import undecided_relations
from .encoders.backbones import is_transformer
from .errors import DataError, UsageError
from .feature_cache import FeatureCache
from .layers.indexing import padded, padded_tokens, padded_twice
from .remote_code import PROCESSOR_AUTO_MAP, NeverCopied, write_stub
from .subwords import Example, Subwords, load_tokenizer, word_counter
from .taggers import TransformerTagger, load_tagger, save_taggers, saved_taggers

DEFAULT_WINDOW_TOKENS = 256
MAX_WINDOW_TOKENS = 512
_MIN_WINDOW_TOKENS = 8
_MAX_WORD_BYTES = 48  # all that ELMo reads
_WORD_PADDING: dict[str, Any] = {
    "word_starts": padded,
    "word_ids": padded,
    "word_bytes": padded_twice,
    "word_tags": padded_twice,
    "word_cases": padded,
}
_NO_PROCESSOR = (
    f"there is no {PROCESSOR_NAME} of gance-hf here. A checkpoint needs its processor saved with it, by "
    "processor.save_pretrained; for a plain backbone, call GanceProcessor.from_encoder_pretrained"
)
_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "revision", "subfolder", "token")


class GanceProcessor(NeverCopied, ProcessorMixin):
    """Cuts text into windows of whole sentences, in the same way for training and extraction.

    Args:
        tokenizer: The backbone's tokenizer.
        language: The language code by which sentences are split.
        window_sentences: The most sentences in a window, and so the reach of a relation.
        window_tokens: The most sub-tokens in a window. Longer sentences are read in overlapping pieces.
        vocabulary: For the "bilstm" encoder, the words that have a vector of their own.
        taggers: For the "tagged" encoder, "rjieba" or transformers token classifiers, on the Hub or in folders.
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        language: str = DEFAULT_LANGUAGE,
        window_sentences: int = 1,
        window_tokens: int = DEFAULT_WINDOW_TOKENS,
        vocabulary: list[str] | None = None,
        taggers: Sequence[str | os.PathLike[str]] = (),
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
        self.vocabulary = vocabulary
        self.taggers = [load_tagger(name) for name in taggers]
        self.auto_map = dict(PROCESSOR_AUTO_MAP)

    @classmethod
    def from_encoder_pretrained(cls, name: str | os.PathLike[str], **settings: Any) -> Self:
        """Build the processor for a backbone on the Hub or in a folder. `settings` go to the constructor."""
        return cls(load_tokenizer(name) if is_transformer(name) else word_counter(), **settings)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, **kwargs: Any) -> Any:
        folder = Path(pretrained_model_name_or_path, kwargs.get("subfolder") or "")
        if folder.is_dir() and not (folder / PROCESSOR_NAME).exists():
            raise UsageError(_NO_PROCESSOR)
        kwargs["trust_remote_code"] = bool(kwargs.get("trust_remote_code"))  # or transformers asks on standard input
        for key in ("dtype", "device_map"):  # `pipeline` passes the model's, which the tokenizer would try to save
            kwargs.pop(key, None)
        processor = super().from_pretrained(pretrained_model_name_or_path, **kwargs)
        hub = {key: kwargs[key] for key in _HUB_OPTIONS if kwargs.get(key) is not None}
        processor.taggers = saved_taggers(processor._saved_taggers, pretrained_model_name_or_path, **hub)
        return processor

    @classmethod
    def from_dict(cls, processor_dict: dict[str, Any], **kwargs: Any) -> Any:
        if "window_sentences" not in processor_dict:
            raise UsageError(_NO_PROCESSOR)
        processor = super().from_dict(processor_dict | {"taggers": ()}, **kwargs)
        processor._saved_taggers = processor_dict.get("taggers", [])  # their weights lie in the checkpoint
        return processor

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "taggers": [tagger.name for tagger in self.taggers]}

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        write_stub(Path(save_directory))
        save_taggers(self.taggers, Path(save_directory))
        return super().save_pretrained(os.fspath(save_directory), *args, **kwargs)

    def __call__(self, text: str | Sequence[str], return_tensors: str = "pt") -> BatchFeature:
        """Return the model's inputs for all the windows of one or more texts, in order."""
        records = [{"text": item} for item in ([text] if isinstance(text, str) else text)]
        examples = [example for document in self.documents(records) for example in self.examples(document)]
        if not examples:
            raise DataError("the text holds no words, so there is nothing for a model to read")
        return self.collate(examples).convert_to_tensors(return_tensors)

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
        documents = self.subwords.documents(segmentations, self.window_sentences, self.window_tokens)
        if self.subwords.ignores_case:
            for document in documents:
                document.word_inputs["word_cases"] = document.segmentation.cases()
        if self.vocabulary is not None:
            known = self._word_ids
            for document in documents:
                words = document.segmentation.bare_words()
                document.word_inputs["word_ids"] = [known.get(word) or known.get(word.lower(), 0) for word in words]
                document.word_inputs["word_bytes"] = [list(word.encode()[:_MAX_WORD_BYTES]) for word in words]
        if self.taggers:
            for document, *tags in zip(documents, *(tagger.tag(segmentations) for tagger in self.taggers), strict=True):
                document.word_inputs["word_tags"] = list(zip(*tags, strict=True))
        return documents

    def examples(self, document: Document) -> list[Example]:
        """Return the model's inputs for each window."""
        return [
            example | {name: values[start:end] for name, values in document.word_inputs.items()}
            for example, (start, end) in zip(self.subwords.examples(document), document.windows, strict=True)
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

    def collate(self, examples: Sequence[Example], length: int = 1) -> BatchFeature:
        """Pad examples into a batch of at least `length` sub-tokens. It serves as a `data_collator`."""
        batch = padded_tokens([example["input_ids"] for example in examples], self.tokenizer.pad_token_id, length)
        for key, pad in _WORD_PADDING.items():
            if key in examples[0]:
                batch[key] = pad([example[key] for example in examples])
        for key in ("entity_labels", "relation_labels", "undecided_labels", "given_entities"):
            if key in examples[0]:
                batch[key] = padded([example[key] for example in examples], 3)
        return BatchFeature(batch)

    def with_taggers_on(self, device: torch.device | str, precision: str = "fp32") -> Self:
        """Return a copy whose token classifiers run on `device`, in `precision`."""
        processor = copy.copy(self)
        processor.taggers = [tagger.placed(device, precision) for tagger in self.taggers]
        return processor

    def cache_tags(self, folder: str | os.PathLike[str]) -> None:
        """From now on, keep in `folder` the tags that token classifiers give each window."""
        for tagger in self.neural_taggers:
            tagger.cache = FeatureCache(folder, tagger.model)

    @cached_property
    def subwords(self) -> Subwords:
        return Subwords(self.tokenizer)

    @property
    def neural_taggers(self) -> list[TransformerTagger]:
        return [tagger for tagger in self.taggers if isinstance(tagger, TransformerTagger)]

    @cached_property
    def _word_ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.vocabulary or (), 1)}


def _type_ids(records: list[Record], key: str, names: list[str]) -> dict[str, int]:
    if unknown := sorted(type_counts(records, key).keys() - names):
        raise DataError(f"the {key} have the types {unknown}, which are not among the model's {names}")
    return {name: index for index, name in enumerate(names)}
