"""The cascade paper's encoder: a transformer, enriched by the tags of other models."""

from torch import Tensor, nn

from ..configuration_gance import GanceConfig
from ..layers.separable import XceptionBlock
from .base import Windows
from .transformer import TransformerEncoder


class TaggedEncoder(TransformerEncoder):
    """Section 3.2 of the cascade paper: `tanh(M word + E_ner + E_pos)`, then optionally its Xception block."""

    settings = ("xception",)

    def __init__(self, config: GanceConfig) -> None:
        super().__init__(config)
        self.tags = nn.ModuleList(nn.Embedding(count, config.hidden_size) for count in config.tag_counts)
        self.xception = XceptionBlock(config.hidden_size) if config.xception else None

    def forward(self, windows: Windows) -> Tensor:
        words = self.projected(windows)
        for tagger, embedding in enumerate(self.tags):
            words = words + embedding(windows.needed("word_tags")[..., tagger].clamp(min=0))
        words = words.tanh()
        return self.norm(words if self.xception is None else self.xception(words, windows.word_mask))
