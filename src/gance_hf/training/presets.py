"""The three models, each as a set of config and training values."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Preset:
    """What a run takes unless it is told otherwise.

    Args:
        encoders: The backbone for each language that has its own; under "*", the multilingual one.
        config: Values for fields of `GanceConfig`.
        training: Values for the fields of `GanceTrainingArguments` that are left at `None`.
        epochs: Passes over the data, unless there is little of it.
        taggers: The taggers for each language that has any.
    """

    encoders: dict[str, str]
    config: dict[str, Any]
    training: dict[str, Any]
    epochs: int
    taggers: dict[str, list[str]] = field(default_factory=dict)


_BERTS = {
    "en": "google-bert/bert-base-cased",
    "zh": "google-bert/bert-base-chinese",
    "*": "google-bert/bert-base-multilingual-cased",
}

PRESETS = {
    "default": Preset(
        encoders={"en": "FacebookAI/roberta-base", "*": "FacebookAI/xlm-roberta-base"},
        config={},
        training={"head_learning_rate": 1e-3, "adversarial_norm": 1.0},
        epochs=12,
    ),
    "gance": Preset(
        encoders=_BERTS,
        config={
            "encoder_type": "bilstm",
            "decoder_type": "selection",
            "hidden_size": 128,
            "dropout": 0.5,
            "fan_in_init": True,
        },
        training={"head_learning_rate": 2e-3, "adversarial_norm": 0.0},
        epochs=30,
    ),
    "cascade": Preset(
        encoders=_BERTS,
        config={"encoder_type": "tagged", "decoder_type": "cascade", "dropout": 0.5, "fan_in_init": True},
        training={"head_learning_rate": 1e-3, "adversarial_norm": 0.0},
        epochs=12,
        taggers={"en": ["dslim/distilbert-NER"], "zh": ["rjieba"]},
    ),
}
