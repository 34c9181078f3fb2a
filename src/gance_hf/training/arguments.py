"""The settings of a training run."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from ..errors import UsageError
from .presets import PRESETS


@dataclass(frozen=True)
class GanceTrainingArguments:
    """All that the trained weights depend on, besides the data. `None` follows from preset, data or backbone.

    Args:
        preset: The kind of model to build: "default", "gance" or "cascade".
        encoder: The backbone; by default the preset's for the data's language. For "gance", also ELMo or "none".
        model_settings: Values for fields of `GanceConfig`, in place of the preset's.
        word_vectors: For "gance", a word2vec or GloVe text file. By default word vectors are learnt.
        taggers: For "cascade", "rjieba" or transformers token classifiers. By default the preset's for the language.
        checkpoint: A trained model to fine-tune, in place of all the above.
        language: The language code by which sentences are split. By default the checkpoint's, or "en".
        symmetric_types: Relation types without a direction, besides those that the data shows to be so.
        epochs: Passes over the data. By default the preset's, and more on little data.
        seed: Seeds the first weights, the development split, the batches and dropout.
        batch_tokens: Sub-tokens in a batch, padding included, for each process.
        gradient_accumulation_steps: Batches for each update.
        encoder_learning_rate: Peak rate of the backbone's top layer. By default 6e-5 at base size, more if smaller.
        head_learning_rate: Peak rate of everything above the backbone.
        weight_decay: AdamW's decay of the weight matrices.
        adversarial_norm: How far the second pass on each batch pushes the word embeddings. 0 leaves that pass out.
        precision: "auto" (mixed where the hardware gains from it), "fp32" or "bf16".
    """

    preset: str | None = None
    encoder: str | None = None
    model_settings: Mapping[str, Any] = field(default_factory=dict)
    word_vectors: str | None = None
    taggers: Sequence[str] | None = None
    checkpoint: str | None = None
    language: str | None = None
    symmetric_types: Sequence[str] = ()
    epochs: int | None = None
    seed: int = 0
    batch_tokens: int = 256
    gradient_accumulation_steps: int = 1
    encoder_learning_rate: float | None = None
    head_learning_rate: float | None = None
    weight_decay: float = 0.01
    adversarial_norm: float | None = None
    precision: str = "auto"

    def __post_init__(self) -> None:
        if self.preset is not None and self.preset not in PRESETS:
            raise UsageError(f"preset must be one of {', '.join(PRESETS)}, not {self.preset!r}")
        if self.encoder and self.checkpoint:
            raise UsageError("give an encoder or a checkpoint to start from, not both: a checkpoint has its encoder")
        if self.checkpoint and (self.model_settings or self.word_vectors or self.taggers is not None):
            raise UsageError("a checkpoint keeps its own model settings, word vectors and taggers; leave them out")
        for name in ("epochs", "batch_tokens", "gradient_accumulation_steps"):
            if (value := getattr(self, name)) is not None and not (isinstance(value, int) and value >= 1):
                raise UsageError(f"{name} must be a whole number of at least 1, not {value!r}")
        for name in ("encoder_learning_rate", "head_learning_rate", "weight_decay", "adversarial_norm"):
            if (value := getattr(self, name)) is not None and not 0 <= value < math.inf:
                raise UsageError(f"{name} must be a number of at least 0, not {value!r}")
        if not 0 <= self.seed < 2**32:
            raise UsageError(f"seed must be from 0 to {2**32 - 1}, not {self.seed}")

    @classmethod
    def from_keywords(cls, settings: Mapping[str, Any]) -> Self:
        """As the constructor, but paths may be `Path`s, one tagger needs no list, and a wrong name is explained."""
        known = [item.name for item in fields(cls)]
        if unknown := sorted(settings.keys() - set(known)):
            raise UsageError(f"unknown settings {unknown}; there are {', '.join(known)}")
        names: dict[str, Any] = {
            key: os.fspath(settings[key]) for key in ("encoder", "checkpoint", "word_vectors") if settings.get(key)
        }
        if (taggers := settings.get("taggers")) is not None:
            listed = [taggers] if isinstance(taggers, str | os.PathLike) else taggers
            names["taggers"] = [os.fspath(name) for name in listed if name != "none"]
        return cls(**{**settings, **names})

    def completed(self, preset: str) -> Self:
        """Fill in the values that `preset` has for the fields left at `None`."""
        values = {key: value for key, value in PRESETS[preset].training.items() if getattr(self, key) is None}
        return replace(self, preset=preset, **values)
