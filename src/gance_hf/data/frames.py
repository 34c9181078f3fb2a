"""Take rows from pandas and from slices of a `Dataset`, without importing either."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

import numpy as np


def plain_rows(source: Iterable[Any]) -> Iterator[Any]:
    """Iterate over rows. Iterating over a DataFrame or a mapping of columns would give the columns' names."""
    if is_frame(source):
        source = source.to_dict("records")  # type: ignore[attr-defined]
    elif isinstance(source, Mapping):
        names = list(source)
        source = (dict(zip(names, row, strict=True)) for row in zip(*source.values(), strict=True))
    return map(plain_row, source)


def is_frame(source: Any) -> bool:
    return hasattr(source, "iterrows")


def is_columns(source: Any) -> bool:
    """Whether this is what `dataset[:10]` gives."""
    columns = list(source.values()) if isinstance(source, Mapping) and "text" in source else []
    return bool(columns) and all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns)


def is_frame_row(item: Any) -> bool:
    """Whether this is the `Series` that `frame.apply(..., axis=1)` passes, and not a column of texts."""
    return getattr(item, "ndim", None) == 1 and hasattr(item, "to_dict") and "text" in item.index


def plain_row(row: Any) -> Any:
    """Undo what pandas does to a row's lists and missing times."""
    return {key: _plain(value) for key, value in row.items()} if type(row) is dict else row


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [plain_row(_plain(item)) for item in value] if value.dtype == object else value.tolist()
    return None if isinstance(value, datetime) and value != value else value
