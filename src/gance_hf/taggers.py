"""Taggers whose named-entity and part-of-speech tags the cascade reads, in training as in extraction."""

import copy
import os
from abc import ABC, abstractmethod
from bisect import bisect_right
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor
from transformers import AutoModelForTokenClassification

from .data.segmentation import Segmentation, without_surrogates
from .data.windows import deciding_window
from .encoders.backbones import needs_fp32
from .errors import UsageError
from .extras import import_extra
from .feature_cache import FeatureCache
from .layers.indexing import padded, padded_tokens, select_rows
from .layers.packing import model_inputs
from .remote_code import NO_FOREIGN_CODE
from .runtime import Runtime
from .subwords import Example, Subwords, load_tokenizer
from .weights import make_weights_readable

JIEBA = "rjieba"

_WINDOW_TOKENS = 256
# Jieba's parts of speech. Those from nr to nz mark names of people, places, organisations and other things.
_JIEBA_TAGS = (
    "x a ad ag an b c d df dg e eng f g h i j k l m mg mq n ng nr nrfg nrt ns nt nz o p q r rg rr rz s t tg "
    "u ud ug uj ul uv uz v vd vg vi vn vq y z zg"
)


class Tagger(ABC):
    """Gives each word one of `tag_count` tags, from the raw text alone."""

    name: str
    tag_count: int

    @abstractmethod
    def tag(self, segmentations: list[Segmentation]) -> list[list[int]]:
        """Return the tags of each text's words."""

    def placed(self, device: torch.device | str, precision: str) -> Self:
        """Return a tagger that runs there and so, if that means anything to it."""
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # transformers copies a processor's attributes whenever it describes it


class JiebaTagger(Tagger):
    """Each character gets the part of speech of its Chinese word, and whether it is that word's first."""

    name = JIEBA

    def __init__(self) -> None:
        import_extra("rjieba", "chinese")
        self.numbers = {tag: number for number, tag in enumerate(_JIEBA_TAGS.split())}
        self.tag_count = 2 * len(self.numbers)

    def tag(self, segmentations: list[Segmentation]) -> list[list[int]]:
        jieba = import_extra("rjieba", "chinese")  # not an attribute, since a module cannot be pickled
        tags = []
        for segmentation in segmentations:
            tagged = jieba.tag(without_surrogates(segmentation.text))
            starts = [0, *accumulate(len(piece) for piece, _ in tagged)]
            pieces = ((start, bisect_right(starts, start) - 1) for start, _ in segmentation.words)
            tags.append([2 * self.numbers.get(tagged[at][1], 0) + (start > starts[at]) for start, at in pieces])
        return tags


class TransformerTagger(Tagger):
    """A transformers token classifier. A word's tag is that of its first sub-token."""

    def __init__(self, name: str, source: str | os.PathLike[str], **options: Any) -> None:
        self.name = name
        self.model, report = AutoModelForTokenClassification.from_pretrained(
            source, **options, dtype=torch.float32, output_loading_info=True, **NO_FOREIGN_CODE
        )
        if report["missing_keys"] or any("Sequence" in kind for kind in self.model.config.architectures or ()):
            raise UsageError(f"{name} is not a trained token classifier, so it cannot serve as a tagger")
        self.subwords = Subwords(load_tokenizer(source, **options))
        self.tag_count = self.model.config.num_labels
        self.cache: FeatureCache | None = None
        self.precision = "fp32"

    def placed(self, device: torch.device | str, precision: str) -> Self:
        tagger = copy.copy(self)
        if self.model.device != torch.empty(0, device=device).device:  # "cuda" is "cuda:0" only once it is used
            tagger.model = copy.deepcopy(self.model).to(device)
        tagger.precision = "fp32" if needs_fp32(self.model.config) else precision
        vars(tagger).pop("_runtime", None)
        return tagger

    def save(self, folder: Path) -> None:
        self.model.config.name_or_path = self.name
        self.model.save_pretrained(folder)
        make_weights_readable(folder)
        self.subwords.tokenizer.save_pretrained(folder)

    def tag(self, segmentations: list[Segmentation]) -> list[list[int]]:
        limit = min(_WINDOW_TOKENS, self.subwords.tokenizer.model_max_length)
        documents = self.subwords.documents(segmentations, 1, limit)
        examples = [example for document in documents for example in self.subwords.examples(document)]
        compute = partial(self._classify, examples, limit)
        keys = ((self.precision, example) for example in examples)
        found = iter(self.cache.fetch(list(keys), compute) if self.cache else compute(list(range(len(examples)))))
        tags = []
        for document in documents:
            windows = [next(found).tolist() for _ in document.windows]
            deciding = (deciding_window(document.windows, word, word + 1) for word in range(len(document.word_tokens)))
            tags.append([windows[at][word - document.windows[at][0]] for word, at in enumerate(deciding)])
        return tags

    @cached_property
    def _runtime(self) -> Runtime:
        return Runtime(self.model, self.model.base_model_prefix, self.precision, self.subwords)

    def _classify(self, examples: list[Example], limit: int, wanted: list[int]) -> list[Tensor]:
        chosen = [examples[index] for index in wanted]
        runtime, tags = self._runtime, {}
        for rows, length in runtime.batches([len(example["input_ids"]) for example in chosen], limit):
            ids, starts = ([chosen[row][key] for row in rows] for key in ("input_ids", "word_starts"))
            tokens = padded_tokens(ids, self.subwords.tokenizer.pad_token_id, length)
            inputs, positions = model_inputs(runtime.model, **tokens, positions=padded(starts, value=0))
            best = select_rows(runtime(**inputs).logits.cpu(), positions).argmax(2).view(len(rows), -1)
            tags.update({row: found[: len(words)] for row, found, words in zip(rows, best, starts, strict=True)})
        return [tags[row] for row in range(len(chosen))]


def load_tagger(name: str | os.PathLike[str]) -> Tagger:
    """Load "rjieba", or a token classifier on the Hub or in a folder."""
    if name == JIEBA:
        return JiebaTagger()
    # The name gets published; a folder's path must not.
    return TransformerTagger(f"local/{Path(name).resolve().name}" if Path(name).is_dir() else str(name), name)


def save_taggers(taggers: list[Tagger], checkpoint: Path) -> None:
    """Put the taggers' weights into the checkpoint, so that it loads with no network."""
    for number, tagger in enumerate(taggers):
        if isinstance(tagger, TransformerTagger):
            tagger.save(checkpoint / _subfolder(number))


def saved_taggers(
    names: list[str], checkpoint: str | os.PathLike[str], subfolder: str = "", **hub: Any
) -> list[Tagger]:
    return [
        JiebaTagger()
        if name == JIEBA
        else TransformerTagger(name, checkpoint, subfolder=Path(subfolder, _subfolder(number)).as_posix(), **hub)
        for number, name in enumerate(names)
    ]


def _subfolder(number: int) -> str:
    return f"tagger_{number}"
