"""The settings of a training run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import UsageError

PRESETS: dict[str, dict[str, Any]] = {"default": {}}
"""For each preset, its values for fields of `GanceConfig`."""


@dataclass(frozen=True)
class GanceTrainingArguments:
    """All that the trained weights depend on, besides the data. `None` is a value that follows from data or backbone.

    Args:
        preset: The kind of model to build.
        encoder: The backbone. By default RoBERTa-base, or XLM-RoBERTa-base for data that is not English.
        checkpoint: A trained model to fine-tune, in place of `encoder`.
        language: The language code by which sentences are split. By default the checkpoint's, or "en".
        symmetric_types: Relation types without a direction, besides those that the data shows to be so.
        epochs: Passes over the data. By default 12, and more on little data.
        seed: Seeds the first weights, the development split, the batches and dropout.
        batch_tokens: Sub-tokens in a batch, padding included, for each process.
        gradient_accumulation_steps: Batches for each update.
        encoder_learning_rate: Peak rate of the backbone's top layer. By default 6e-5 at base size, more if smaller.
        head_learning_rate: Peak rate of everything above the backbone.
        adversarial_norm: How far the second pass on each batch pushes the word embeddings. 0 leaves that pass out.
        precision: "auto" (mixed where the hardware gains from it), "fp32" or "bf16".
    """

    preset: str = "default"
    encoder: str | None = None
    checkpoint: str | None = None
    language: str | None = None
    symmetric_types: Sequence[str] = ()
    epochs: int | None = None
    seed: int = 0
    batch_tokens: int = 256
    gradient_accumulation_steps: int = 1
    encoder_learning_rate: float | None = None
    head_learning_rate: float = 1e-3
    adversarial_norm: float = 1.0
    precision: str = "auto"

    def __post_init__(self) -> None:
        if self.preset not in PRESETS:
            raise UsageError(f"preset must be one of {', '.join(PRESETS)}, not {self.preset!r}")
        if self.encoder and self.checkpoint:
            raise UsageError("give an encoder or a checkpoint to start from, not both: a checkpoint has its encoder")
        for name in ("epochs", "batch_tokens", "gradient_accumulation_steps"):
            if (value := getattr(self, name)) is not None and not (isinstance(value, int) and value >= 1):
                raise UsageError(f"{name} must be a whole number of at least 1, not {value!r}")
        for name in ("encoder_learning_rate", "head_learning_rate", "adversarial_norm"):
            if (value := getattr(self, name)) is not None and not 0 <= value < math.inf:
                raise UsageError(f"{name} must be a number of at least 0, not {value!r}")
        if not 0 <= self.seed < 2**32:
            raise UsageError(f"seed must be from 0 to {2**32 - 1}, not {self.seed}")
