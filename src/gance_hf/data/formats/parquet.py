"""Parquet, with rows in any known format."""

import json
import pickle
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import batched
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ...errors import DataError
from ..changes import Changes, encodable
from ..record import Record

_BATCH_RECORDS = 10_000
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
    except UnicodeDecodeError:
        raise DataError(f"{path}: a column of strings holds bytes that are not UTF-8") from None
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
    """A column's type depends on all the records, so they wait on disk, and only one batch is ever in memory."""
    from ..columns import FEATURES, as_dataset  # `datasets` is slow to import

    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        parts: list[Path] = []
        types = defaultdict(list)
        for taken in batched(records, _BATCH_RECORDS, strict=False):
            batch = [_encodable(record, changes) for record in taken]
            parts.append(Path(folder, str(len(parts))))
            parts[-1].write_bytes(pickle.dumps(batch))
            for column in as_dataset(batch).data.schema:
                types[column.name].append(column)

        candidates = {name: _candidates(columns) for name, columns in types.items()}
        for batch in (pickle.loads(part.read_bytes()) for part in parts):
            candidates = {name: [c for c in left if _is_faithful(c, batch)] for name, left in candidates.items()}
        columns = [
            left[0] if left else pa.field(name, pa.json_(), metadata=_SPARSE) for name, left in candidates.items()
        ]
        with pq.ParquetWriter(path, pa.schema(columns) if parts else FEATURES.arrow_schema) as file:
            for batch in (pickle.loads(part.read_bytes()) for part in parts):
                file.write_table(pa.table([_values(column, batch) for column in columns], file.schema))


def _encodable(value: Any, changes: Changes) -> Any:
    if isinstance(value, dict):
        return {key: _encodable(item, changes) for key, item in value.items()}
    if isinstance(value, list):
        return [_encodable(item, changes) for item in value]
    return encodable(value, changes) if isinstance(value, str) else value


def _candidates(batch_columns: list[pa.Field]) -> list[pa.Field]:
    """Return the Arrow columns that might hold all batches. If none does, the values are stored as JSON."""
    try:
        (column,) = pa.unify_schemas([pa.schema([column]) for column in batch_columns], promote_options="permissive")
    except pa.ArrowException:
        return []
    return (
        [] if _holds_json(column.type) or _holds_empty_object(column.type) else [column, column.with_metadata(_SPARSE)]
    )


def _is_faithful(column: pa.Field, records: list[Record]) -> bool:
    """Whether the column reads back as the records have it."""
    name = column.name
    wanted = [{name: record[name]} if name in record else {} for record in records]
    try:
        found = _rows(pa.table({name: _values(column, records)}), pa.schema([column]))
    except pa.ArrowException:
        return False
    return found == wanted or repr(found) == repr(wanted)  # a NaN equals nothing


def _values(column: pa.Field, records: list[Record]) -> pa.Array:
    name = column.name
    if isinstance(column.type, pa.JsonType):
        return pa.array([json.dumps(row[name], default=str) if name in row else None for row in records], column.type)
    return pa.array([record.get(name) for record in records], column.type)


def _holds_empty_object(kind: pa.DataType) -> bool:
    """Parquet has no type for an object without keys."""
    return kind == pa.struct([]) or any(_holds_empty_object(kind.field(n).type) for n in range(kind.num_fields))
