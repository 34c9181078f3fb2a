"""Encoders: sub-tokens in, one vector for each word out."""

from .transformer import TransformerEncoder

ENCODERS = {"transformer": TransformerEncoder}
