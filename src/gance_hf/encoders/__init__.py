"""Encoders: a batch of windows in, one vector for each word out."""

from collections.abc import Callable

from ..configuration_gance import GanceConfig
from .base import Encoder
from .bilstm import BiLstmEncoder
from .tagged import TaggedEncoder
from .transformer import TransformerEncoder

ENCODERS: dict[str, Callable[[GanceConfig], Encoder]] = {
    "transformer": TransformerEncoder,
    "bilstm": BiLstmEncoder,
    "tagged": TaggedEncoder,
}
