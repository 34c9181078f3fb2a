"""GANCE's encoder: word, character and contextual vectors, read by a BiLSTM."""

import os
from typing import Self

import torch
from torch import Tensor, nn

from ..configuration_gance import GanceConfig
from ..feature_cache import FeatureCache
from ..layers.characters import CharacterEncoder
from ..layers.indexing import PADDING
from ..layers.int8 import is_quantised
from ..layers.layer_mix import LayerMix
from ..layers.recurrent import BiRnn
from .backbones import build_backbone, needs_fp32, word_states
from .base import Encoder, Windows


class BiLstmEncoder(Encoder):
    """Section 3.1.1 of GANCE, up to equation 3. The contextual vectors mix the layers of ELMo or of a transformer."""

    settings = ("word_size", "character_size", "lstm_layers", "freeze_backbone")

    def __init__(self, config: GanceConfig) -> None:
        super().__init__()
        self.config = config
        contextual = config.encoder_config
        self.backbone = None if contextual is None else build_backbone(contextual)
        self.needs_fp32 = needs_fp32(contextual)
        self.mix = None if contextual is None else LayerMix(contextual.num_hidden_layers + 1)
        self.words = nn.Embedding(config.vocabulary_size, config.word_size)
        self.characters = CharacterEncoder(config.character_size)
        self.dropout = nn.Dropout(config.dropout)
        width = config.word_size + config.character_size + (0 if contextual is None else contextual.hidden_size)
        self.layers = nn.ModuleList(
            BiRnn(config.hidden_size if layer else width, config.hidden_size) for layer in range(config.lstm_layers)
        )
        self.cache: FeatureCache | None = None
        self.train()

    def forward(self, windows: Windows) -> Tensor:
        contextual = None if self.backbone is None else self._contextual_layers(windows)
        with torch.autocast(windows.input_ids.device.type, enabled=False):
            with torch.set_grad_enabled(torch.is_grad_enabled() and not self.config.freeze_word_vectors):
                parts = [self.words(windows.needed("word_ids").clamp(min=0))]
            parts.append(self.characters(windows.needed("word_bytes")))
            if self.mix is not None and contextual is not None:
                parts.append(self.mix(contextual.to(parts[0].dtype)))
            # Dropout any later would blur where words lie, which only the LSTM's states tell the decoder.
            words = self.dropout(torch.cat(parts, dim=2))
            for layer in self.layers:
                words = layer(words, windows.word_mask)
        return words  # (batch, words, hidden)

    def _contextual_layers(self, windows: Windows) -> Tensor:
        """Return the backbone's layers, of shape (layers, batch, words, width)."""
        if not self.config.freeze_backbone:
            return self._normalised_layers(windows)
        with torch.no_grad():
            return self._normalised_layers(windows) if self.cache is None else self._cached_layers(windows, self.cache)

    def _normalised_layers(self, windows: Windows) -> Tensor:
        """Layers differ in scale, and the mix should not have to learn that."""
        layers = torch.stack([layer.float() for layer in word_states(self.backbone, windows, all_layers=True)])
        return nn.functional.layer_norm(layers, layers.shape[-1:])

    def _cached_layers(self, windows: Windows, cache: FeatureCache) -> Tensor:
        lengths = windows.word_mask.sum(1).tolist()

        def compute(rows: list[int]) -> list[Tensor]:
            layers = self._normalised_layers(Windows._make(None if part is None else part[rows] for part in windows))
            return [layers[:, index, : lengths[row]].half() for index, row in enumerate(rows)]

        tokens = windows.input_ids.masked_fill(windows.attention_mask == 0, PADDING)
        spellings = windows.needed("word_bytes")
        word_sizes = (spellings != PADDING).sum(2).masked_fill(~windows.word_mask, PADDING)
        inputs = zip(tokens, windows.word_starts, spellings, word_sizes, strict=True)
        device = tokens.device.type
        precision = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else self.backbone.dtype
        precision = torch.int8 if is_quantised(self.backbone) else precision
        found = cache.fetch([[precision, *(part[part != PADDING].tolist() for part in row)] for row in inputs], compute)
        layers = self.words.weight.new_zeros(len(found[0]), *windows.word_starts.shape, found[0].shape[2])
        for row, features in enumerate(found):
            layers[:, row, : lengths[row]] = features
        return layers

    def cache_features(self, folder: str | os.PathLike[str]) -> None:
        if self.backbone is not None and self.config.freeze_backbone:
            self.cache = FeatureCache(folder, self.backbone)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if self.backbone is not None and self.config.freeze_backbone:
            self.backbone.eval()
        return self

    def input_embeddings(self) -> nn.Module:
        return self.words

    def fixed_parts(self) -> list[nn.Module]:
        parts: list[nn.Module] = [self.words] if self.config.freeze_word_vectors else []
        if self.backbone is not None:
            parts.append(self.backbone if self.config.freeze_backbone else self.backbone.get_input_embeddings())
        return parts
