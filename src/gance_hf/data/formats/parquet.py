"""Parquet, with rows in any known format."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ...errors import DataError
from ..record import Changes, Record

_SPARSE = {b"gance_hf.null": b"absent"}
"""Marks a column in which a null stands for a key that the record, or an object in it, does not have."""


def recognises(path: Path, head: bytes) -> bool:
    return head.startswith(b"PAR1")


def read_rows(path: Path, changes: Changes) -> Iterator[tuple[str, Record]]:
    try:
        with pq.ParquetFile(path, arrow_extensions_enabled=True) as file:
            rows = (row for batch in file.iter_batches(batch_size=1024) for row in _rows(batch, file.schema_arrow))
            for number, row in enumerate(rows, 1):
                yield f"{path}, row {number}", row
    except (OSError, pa.ArrowException) as error:
        raise DataError(f"{path}: not a whole Parquet file ({error})") from None
    except json.JSONDecodeError as error:
        raise DataError(f"{path}: a column of the type JSON holds something else ({error})") from None


def _rows(table: pa.Table | pa.RecordBatch, schema: pa.Schema) -> list[Record]:
    rows: list[Record] = [{} for _ in range(table.num_rows)]
    for column, values in zip(schema, table.columns, strict=True):
        sparse = _SPARSE.items() <= (column.metadata or {}).items()
        decode = sparse or _holds_json(column.type)
        for row, value in zip(rows, values.to_pylist(), strict=True):
            if not (sparse and value is None):
                row[column.name] = _decoded(value, column.type, sparse) if decode else value
    return rows


def _holds_json(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.JsonType) or any(_holds_json(kind.field(n).type) for n in range(kind.num_fields))


def _decoded(value: Any, kind: pa.DataType, sparse: bool) -> Any:
    if value is not None and isinstance(kind, pa.JsonType):
        return json.loads(value)
    if isinstance(value, dict):
        present = (key for key in value if not (sparse and value[key] is None))
        return {key: _decoded(value[key], kind.field(key).type, sparse) for key in present}
    if isinstance(value, list):
        return [_decoded(item, kind.field(0).type, sparse) for item in value]
    return value


def write(records: Iterable[Record], path: Path, changes: Changes) -> None:
    from ..dataset import FEATURES, as_dataset  # `datasets` is slow to import

    records = list(records)
    table = as_dataset(records).data.table if records else FEATURES.arrow_schema.empty_table()
    columns = [_faithful(column, table[column.name], records) for column in table.schema]
    pq.write_table(pa.table([values for _, values in columns], pa.schema(column for column, _ in columns)), path)


def _faithful(column: pa.Field, values: pa.ChunkedArray, records: list[Record]) -> tuple[pa.Field, pa.ChunkedArray]:
    """Keep a column's Arrow type if it reads back as the records have it, and otherwise store it as JSON."""
    name = column.name
    wanted = [{name: record[name]} if name in record else {} for record in records]
    if not _holds_json(column.type) and not _holds_empty_object(column.type):
        for candidate in (column, column.with_metadata(_SPARSE)):
            found = _rows(pa.table({name: values}), pa.schema([candidate]))
            if found == wanted or repr(found) == repr(wanted):  # a NaN equals nothing
                return candidate, values
    as_json = [json.dumps(row[name], default=str) if row else None for row in wanted]
    return pa.field(name, pa.json_(), metadata=_SPARSE), pa.chunked_array([pa.array(as_json, pa.json_())])


def _holds_empty_object(kind: pa.DataType) -> bool:
    """Parquet has no type for an object without keys."""
    return kind == pa.struct([]) or any(_holds_empty_object(kind.field(n).type) for n in range(kind.num_fields))
