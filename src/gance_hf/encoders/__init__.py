"""Encoders: a batch of windows in, one vector for each word out."""

from .base import Encoder
from .bilstm import BiLstmEncoder
from .tagged import TaggedEncoder
from .transformer import TransformerEncoder

ENCODERS: dict[str, type[Encoder]] = {
    "transformer": TransformerEncoder,
    "bilstm": BiLstmEncoder,
    "tagged": TaggedEncoder,
}
