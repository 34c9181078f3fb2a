"""Load, build and run the pretrained model inside an encoder: a transformer, ELMo or none."""

import inspect
import os
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModel, PreTrainedConfig, PreTrainedModel

from ..configuration_gance import GanceConfig
from ..errors import UsageError
from ..layers.indexing import select_rows
from ..layers.packing import model_inputs
from ..remote_code import NO_FOREIGN_CODE
from .base import Windows
from .elmo import ElmoConfig, ElmoModel
from .elmo_files import find_elmo_weights, load_elmo

NO_BACKBONE = "none"


def is_transformer(name: str | os.PathLike[str]) -> bool:
    return name != NO_BACKBONE and find_elmo_weights(name) is None


def describes_transformer(config: PreTrainedConfig | None) -> bool:
    return config is not None and not isinstance(config, ElmoConfig)


def load_backbone(name: str | os.PathLike[str], **options: Any) -> PreTrainedModel | None:
    """Load a pretrained encoder in fp32, with its config set for fine-tuning."""
    if name == NO_BACKBONE:
        return None
    if weights := find_elmo_weights(name):
        return load_elmo(weights)
    backbone, report = AutoModel.from_pretrained(
        name, **NO_FOREIGN_CODE | options | {"dtype": torch.float32, "output_loading_info": True}
    )
    if isinstance(backbone.config, GanceConfig):
        raise UsageError(f"{name} is a trained extractor, not a backbone; fine-tune it with --from or checkpoint=")
    if backbone.config.is_encoder_decoder:
        raise UsageError(f"{name} is an encoder-decoder model; use an encoder, such as FacebookAI/roberta-base")
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise UsageError(f"{name} lacks {len(missing)} weights, such as {missing[0]}")
    for attention_dropout in ("attention_probs_dropout_prob", "attention_dropout"):
        if hasattr(backbone.config, attention_dropout):
            setattr(backbone.config, attention_dropout, 0.0)  # any other value forces slow attention on CPUs
    return backbone


def build_backbone(config: PreTrainedConfig) -> PreTrainedModel:
    backbone = AutoModel.from_config(config, **NO_FOREIGN_CODE)
    if "add_pooling_layer" in inspect.signature(type(backbone)).parameters:
        backbone.pooler = None  # it would get no gradient
    return backbone


def needs_fp32(config: PreTrainedConfig | None) -> bool:
    """ELMo's rounding adds up from word to word, and the first DeBERTa's attention mask overflows."""
    return config is None or config.model_type in (ElmoConfig.model_type, "deberta")


def word_states(backbone: PreTrainedModel, windows: Windows, all_layers: bool = False) -> list[Tensor]:
    """Return the top layer or all layers, each (batch, words, width). A transformer's word is its first sub-token."""
    device = windows.input_ids.device.type
    with torch.autocast(device, enabled=False) if needs_fp32(backbone.config) else nullcontext():
        if isinstance(backbone, ElmoModel):
            layers = backbone(windows.needed("word_bytes"), windows.word_mask)
            return layers if all_layers else layers[-1:]
        inputs, starts = model_inputs(
            backbone, windows.input_ids, windows.attention_mask, windows.word_starts.clamp(min=0)
        )
        output = backbone(**inputs, output_hidden_states=all_layers)
    layers = output.hidden_states if all_layers else [output.last_hidden_state]
    return [select_rows(layer, starts).view(*windows.word_starts.shape, -1) for layer in layers]
