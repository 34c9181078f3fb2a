"""ELMo (Peters et al., 2018): a character CNN, highway layers and a projected language model in each direction."""

from dataclasses import field

import torch
from huggingface_hub.dataclasses import strict
from torch import Tensor, nn
from transformers import PreTrainedConfig, PreTrainedModel

from ..layers.indexing import PADDING, reversed_rows

# Characters are UTF-8 bytes, and these five.
_OPEN_SENTENCE, _CLOSE_SENTENCE, _OPEN_WORD, _CLOSE_WORD, _FILLER = range(256, 261)


@strict
class ElmoConfig(PreTrainedConfig):
    """The sizes in AllenNLP's options.json. `filters` holds pairs of width and count."""

    model_type = "gance-elmo"

    character_size: int = 16
    word_length: int = 50
    filters: list[list[int]] = field(default_factory=list)
    activation: str = "relu"
    highway_layers: int = 2
    projection_size: int = 512
    cell_size: int = 4096
    num_hidden_layers: int = 2
    cell_clip: float | int | None = 3
    projection_clip: float | int | None = 3
    skip_connections: bool = True

    @property
    def hidden_size(self) -> int:
        return 2 * self.projection_size


class Highway(nn.Module):
    """A gate chooses between the input and a layer on it (Srivastava et al., 2015)."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.gate = nn.Linear(size, size)
        self.transform = nn.Linear(size, size)

    def forward(self, features: Tensor) -> Tensor:
        return features.lerp(self.transform(features).relu(), self.gate(features).sigmoid())


class ProjectedLstm(nn.Module):
    """TensorFlow's `LSTMCell` with a projection. `torch.nn.LSTM` cannot clip the cell and the output as it does."""

    def __init__(self, config: ElmoConfig) -> None:
        super().__init__()
        self.cell_clip, self.projection_clip = config.cell_clip or torch.inf, config.projection_clip or torch.inf
        self.from_input = nn.Linear(config.projection_size, 4 * config.cell_size)
        self.from_state = nn.Linear(config.projection_size, 4 * config.cell_size, bias=False)
        self.projection = nn.Linear(config.cell_size, config.projection_size, bias=False)

    def forward(self, words: Tensor) -> Tensor:
        states = [torch.zeros_like(words[:, 0])]
        cell = words.new_zeros(len(words), self.projection.in_features)
        for word in self.from_input(words).unbind(1):
            admit, candidate, keep, emit = (word + self.from_state(states[-1])).chunk(4, dim=1)
            cell = (keep + 1).sigmoid() * cell + admit.sigmoid() * candidate.tanh()
            cell = cell.clamp(-self.cell_clip, self.cell_clip)
            state = self.projection(emit.sigmoid() * cell.tanh())
            states.append(state.clamp(-self.projection_clip, self.projection_clip))
        return torch.stack(states[1:], dim=1)


class ElmoModel(PreTrainedModel):
    """Each sentence starts from a zero state. AllenNLP starts from the last batch's, so its results vary with that."""

    config: ElmoConfig
    base_model_prefix = "elmo"
    _supports_sdpa = True  # it has no attention, but must accept the setting of the model around it

    def __init__(self, config: ElmoConfig) -> None:
        super().__init__(config)
        features = sum(count for _, count in config.filters)
        self.characters = nn.Embedding(_FILLER + 1, config.character_size)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(config.character_size, count, width) for width, count in config.filters
        )
        self.highways = nn.Sequential(*(Highway(features) for _ in range(config.highway_layers)))
        self.projection = nn.Linear(features, config.projection_size)
        self.forwards = nn.ModuleList(ProjectedLstm(config) for _ in range(config.num_hidden_layers))
        self.backwards = nn.ModuleList(ProjectedLstm(config) for _ in range(config.num_hidden_layers))
        self.post_init()

    def get_input_embeddings(self) -> nn.Module:
        return self.characters

    def forward(self, word_bytes: Tensor, mask: Tensor) -> list[Tensor]:
        """Turn (batch, words, bytes), padded with -100, into layers of shape (batch, words, 2 * projection size)."""
        return [layer[:, 1:-1] for layer in self.language_model(*self.framed_words(word_bytes, mask))]

    def framed_words(self, word_bytes: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Return the vectors of the words between the marks that open and close a sentence, and their mask."""
        room = self.config.word_length - 2
        spellings = nn.functional.pad(word_bytes, (0, room - word_bytes.shape[2], 1, 1), value=PADDING)
        spellings[:, 0, 0] = _OPEN_SENTENCE
        spellings[torch.arange(len(mask)), mask.sum(1) + 1, 0] = _CLOSE_SENTENCE
        distinct, places = spellings.flatten(0, 1).unique(dim=0, return_inverse=True)
        words = self._word_vectors(distinct).index_select(0, places).unflatten(0, spellings.shape[:2])
        return words, nn.functional.pad(mask, (2, 0), value=True)

    def language_model(self, words: Tensor, mask: Tensor) -> list[Tensor]:
        forwards = self._read(self.forwards, words)
        backwards = (reversed_rows(layer, mask) for layer in self._read(self.backwards, reversed_rows(words, mask)))
        return [torch.cat(pair, dim=2) for pair in zip(forwards, backwards, strict=True)]

    def _word_vectors(self, spellings: Tensor) -> Tensor:
        ends = (spellings != PADDING).sum(1, keepdim=True) + 1
        ids = nn.functional.pad(spellings.masked_fill(spellings == PADDING, _FILLER), (1, 1), value=_FILLER)
        ids[:, 0] = _OPEN_WORD
        characters = self.characters(ids.scatter(1, ends, _CLOSE_WORD)).transpose(1, 2)
        features = torch.cat([convolution(characters).amax(2) for convolution in self.convolutions], dim=1)
        return self.projection(self.highways(features.tanh() if self.config.activation == "tanh" else features.relu()))

    def _read(self, lstms: nn.ModuleList, words: Tensor) -> list[Tensor]:
        layers = [words]
        for lstm in lstms:
            skips = self.config.skip_connections and len(layers) > 1
            layers.append(lstm(layers[-1]) + layers[-1] if skips else lstm(layers[-1]))
        return layers
