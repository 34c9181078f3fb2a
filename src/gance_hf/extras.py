"""Import a library that only some features need."""

from importlib import import_module
from types import ModuleType

from .errors import UsageError


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise UsageError(f"this needs the package {module}; install it, or gance-hf with the extra [{extra}]") from None
