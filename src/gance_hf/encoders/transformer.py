"""Word vectors from any transformers encoder."""

from torch import Tensor, nn
from transformers import AutoModel

from ..configuration_gance import GanceConfig
from ..layers.indexing import select_rows


class TransformerEncoder(nn.Module):
    """A word is the backbone's output at its first sub-token, projected to the decoder's width."""

    def __init__(self, config: GanceConfig) -> None:
        super().__init__()
        self.backbone = AutoModel.from_config(config.encoder_config)
        if getattr(self.backbone, "pooler", None) is not None:
            self.backbone.pooler = None  # it would get no gradient
        self.dropout = nn.Dropout(config.dropout)
        self.projection = nn.Linear(config.encoder_config.hidden_size, config.hidden_size)
        self.norm = nn.LayerNorm(config.hidden_size)

    def forward(self, input_ids: Tensor, attention_mask: Tensor, word_starts: Tensor) -> Tensor:
        tokens = self.backbone(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        words = select_rows(tokens, word_starts.clamp(min=0))  # (batch, words, backbone hidden)
        return self.norm(self.projection(self.dropout(words)).to(self.norm.weight.dtype))  # (batch, words, hidden)
