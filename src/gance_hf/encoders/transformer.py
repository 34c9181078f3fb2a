"""Word vectors from any transformers encoder."""

from torch import Tensor, nn

from ..configuration_gance import GanceConfig
from ..data.segmentation import CASES
from ..errors import UsageError
from .backbones import build_backbone, describes_transformer, needs_fp32, word_states
from .base import Encoder, Windows

_CASE_SCALE = 10  # embeddings start near zero, and must count beside the backbone's vectors


class TransformerEncoder(Encoder):
    """A word is the backbone's output at its first sub-token, projected to the decoder's width."""

    def __init__(self, config: GanceConfig) -> None:
        super().__init__()
        if not describes_transformer(config.encoder_config):
            raise UsageError("this model needs a transformer; only the gance preset runs on ELMo or on no backbone")
        self.backbone = build_backbone(config.encoder_config)
        self.needs_fp32 = needs_fp32(config.encoder_config)
        width = config.encoder_config.hidden_size
        self.cases = nn.Embedding(CASES, width) if config.case_embedding else None
        self.dropout = nn.Dropout(config.dropout)
        self.projection = nn.Linear(width, config.hidden_size)
        self.norm = nn.LayerNorm(config.hidden_size)

    def forward(self, windows: Windows) -> Tensor:
        return self.norm(self.projected(windows))

    def projected(self, windows: Windows) -> Tensor:
        (words,) = word_states(self.backbone, windows)  # (batch, words, backbone hidden)
        if self.cases is not None:
            words = words + _CASE_SCALE * self.cases(windows.needed("word_cases").clamp(min=0))
        return self.projection(self.dropout(words)).to(self.norm.weight.dtype)  # (batch, words, hidden)

    def input_embeddings(self) -> nn.Module:
        return self.backbone.get_input_embeddings()

    def fixed_parts(self) -> list[nn.Module]:
        # The word embeddings are up to 70% of the weights, and a small data set touches few of them.
        return [self.input_embeddings()]
