"""Decoders: word vectors in, a loss or entities and relations out."""

from .base import Decoder
from .cascade import CascadeDecoder
from .entity_pairs import EntityPairDecoder
from .selection import SelectionDecoder

DECODERS: dict[str, type[Decoder]] = {
    "entity_pairs": EntityPairDecoder,
    "selection": SelectionDecoder,
    "cascade": CascadeDecoder,
}
