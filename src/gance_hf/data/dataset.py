"""Annotations as a `datasets.Dataset`."""

import os
from pathlib import Path

from datasets import Dataset

from .annotations import Annotations, read_records
from .columns import as_dataset


def load_annotations(source: Annotations, format: str | None = None) -> Dataset:
    """Read and check annotations, in any known format, as a `Dataset` of records. Nothing is cached.

    Args:
        source: A file, which may be gzipped, a folder of files, or rows in memory.
        format: The name of the format. By default it is recognised from the content.

    Raises:
        DataError: With the file, line and cause, if a record is malformed.
    """
    name = Path(source).name if isinstance(source, str | os.PathLike) else None
    return as_dataset(read_records(source, format=format), name)
