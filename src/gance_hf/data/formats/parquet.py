"""Parquet, with rows in any known format."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ...errors import DataError
from ..record import Changes, Record


def recognises(path: Path, head: bytes) -> bool:
    return head.startswith(b"PAR1")


def read_rows(path: Path, changes: Changes) -> Iterator[tuple[str, Record]]:
    try:
        with pq.ParquetFile(path) as file:
            rows = (row for batch in file.iter_batches(batch_size=1024) for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                yield f"{path}, row {number}", row
    except (OSError, pa.ArrowException) as error:
        raise DataError(f"{path}: not a whole Parquet file ({error})") from None
