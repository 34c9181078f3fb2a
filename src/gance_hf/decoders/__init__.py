"""Decoders: word vectors in, a loss or entities and relations out."""

from .entity_pairs import EntityPairDecoder

DECODERS = {"entity_pairs": EntityPairDecoder}
