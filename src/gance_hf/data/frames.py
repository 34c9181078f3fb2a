"""Take rows from pandas and from slices of a `Dataset`, without importing either."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import numpy as np


def is_table(source: Any) -> bool:
    """Whether iterating over this would give the names of its columns, and not its rows."""
    return _is_frame(source) or _is_columns(source)


def rows_of(source: Any) -> Any:
    """Return a table's rows, a `Dataset` as plain Python values, and anything else as it is."""
    if hasattr(source, "with_format") and getattr(source, "format", {}).get("type") not in (None, "custom"):
        return source.with_format(None)
    if _is_frame(source):
        present = source.astype(object).where(source.notna(), None)
        return list(map(plain_row, present.to_dict("records")))
    if _is_columns(source):
        return [dict(zip(source, row, strict=True)) for row in zip(*source.values(), strict=True)]
    return source


def _is_frame(source: Any) -> bool:
    return hasattr(source, "iterrows")


def _is_columns(source: Any) -> bool:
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
        return [_plain(item) for item in value] if value.dtype == object else value.tolist()
    return None if isinstance(value, datetime) and value != value else plain_row(value)
