"""Decoders: word vectors in, a loss or entities and relations out."""

from collections.abc import Callable

from ..configuration_gance import GanceConfig
from .base import Decoder
from .cascade import CascadeDecoder
from .entity_pairs import EntityPairDecoder
from .selection import SelectionDecoder

DECODERS: dict[str, Callable[[GanceConfig], Decoder]] = {
    "entity_pairs": EntityPairDecoder,
    "selection": SelectionDecoder,
    "cascade": CascadeDecoder,
}
