"""Write this package's own records as JSON Lines."""

import gzip
from collections.abc import Iterable
from pathlib import Path

from ..changes import Changes
from ..files import json_line
from ..record import Record


def write(records: Iterable[Record], path: Path, changes: Changes) -> None:
    # Without a time in its header, a gzipped file depends on the records alone.
    with gzip.GzipFile(path, "wb", mtime=0) if path.suffix.lower() == ".gz" else path.open("wb") as stream:
        stream.writelines(map(json_line, records))
