"""Inspection: what annotations hold, and what in them will hurt training."""

from .run import inspect_annotations
from .text import format_report

__all__ = ["format_report", "inspect_annotations"]
