"""Records and scores as HTML pages that need no network. Nothing here knows of tensors."""

from .view import View, show

__all__ = ["View", "show"]
