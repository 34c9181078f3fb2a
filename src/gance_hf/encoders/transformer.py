"""Word vectors from any transformers encoder."""

import inspect
import os
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel

from ..configuration_gance import GanceConfig
from ..errors import UsageError
from ..layers.indexing import select_rows


class TransformerEncoder(nn.Module):
    """A word is the backbone's output at its first sub-token, projected to the decoder's width."""

    def __init__(self, config: GanceConfig) -> None:
        super().__init__()
        self.backbone = AutoModel.from_config(config.encoder_config)
        if "add_pooling_layer" in inspect.signature(type(self.backbone)).parameters:
            self.backbone.pooler = None  # it would get no gradient
        # The first DeBERTa's attention mask overflows in half precision.
        self.needs_fp32 = config.encoder_config.model_type == "deberta"
        self.dropout = nn.Dropout(config.dropout)
        self.projection = nn.Linear(config.encoder_config.hidden_size, config.hidden_size)
        self.norm = nn.LayerNorm(config.hidden_size)

    def forward(self, input_ids: Tensor, attention_mask: Tensor, word_starts: Tensor) -> Tensor:
        with torch.autocast(input_ids.device.type, enabled=False) if self.needs_fp32 else nullcontext():
            tokens = self.backbone(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        words = select_rows(tokens, word_starts.clamp(min=0))  # (batch, words, backbone hidden)
        return self.norm(self.projection(self.dropout(words)).to(self.norm.weight.dtype))  # (batch, words, hidden)


def load_backbone(name: str | os.PathLike[str], **options: Any) -> PreTrainedModel:
    """Load a pretrained encoder in fp32, with its config set for fine-tuning."""
    backbone, report = AutoModel.from_pretrained(
        name, **options | {"dtype": torch.float32, "output_loading_info": True}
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
