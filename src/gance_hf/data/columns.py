"""Records as typed columns."""

import json
from typing import Any

import pyarrow as pa
from datasets import Dataset, DatasetInfo, Features, Json, List, Value

from ..errors import DataError
from .record import Record

FEATURES = Features(
    {
        "text": Value("string"),
        "entities": List({"start": Value("int64"), "end": Value("int64"), "type": Value("string")}),
        "relations": List({"head": Value("int64"), "tail": Value("int64"), "type": Value("string")}),
    }
)
_FOUND = {"type": Value("string"), "score": Value("float64")}
RESULT_FEATURES = Features(
    {
        "entities": List({"start": Value("int64"), "end": Value("int64"), **_FOUND, "text": Value("string")}),
        "relations": List({"head": Value("int64"), "tail": Value("int64"), **_FOUND, "symmetric": Value("bool")}),
    }
)
"""For `Dataset.map`, which would otherwise take the types from a first batch that may hold no relation."""


def as_dataset(records: list[Record], name: str | None = None) -> Dataset:
    columns, features = {}, {}
    for key in dict.fromkeys(key for record in records for key in record):
        columns[key], features[key] = _column(key, records)
    return Dataset.from_dict(columns, info=DatasetInfo(features=Features(features), dataset_name=name))


def _column(key: str, records: list[Record]) -> tuple[list[Any], Any]:
    """Return one field's values and feature. Values that share no Arrow type are stored as JSON, so none is lost."""
    values = [record.get(key) for record in records]
    if key in ("entities", "relations") and not any(values):
        return values, FEATURES[key]
    try:
        return values, Features.from_arrow_schema(pa.schema({key: pa.array(values).type}))[key]
    except pa.ArrowException, OverflowError:
        return [None if value is None else json.dumps(value) for value in values], Json()
    except UnicodeEncodeError as error:
        half = error.object[error.start]
        raise DataError(f'"{key}" holds {half!a}, half of a surrogate pair, which a Dataset cannot store') from None
