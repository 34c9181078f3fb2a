"""Errors that a user can act on. The command line prints them without a traceback."""


class GanceError(Exception):
    """Base class of this package's errors."""


class DataError(GanceError, ValueError):
    """A file or record cannot be read."""


class UsageError(GanceError, ValueError):
    """A setting, model or output path cannot be used."""


class TrainingError(GanceError, RuntimeError):
    """Training ran, and gave no usable model."""
