"""Read the fields of a JSON row, with errors that name the place and what was expected."""

import math
import reprlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from typing import Any

from ..errors import DataError


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place`, such as a file and line, before the message of any `DataError`."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{place}: {error}") from None


def field(row: Any, key: str, kind: type) -> Any:
    """Return `row[key]`, which must be a `str`, `int` or `list`."""
    if not isinstance(row, Mapping):
        raise DataError(f'expected an object with "{key}", found {reprlib.repr(row)}')
    if key not in row:
        raise DataError(f'"{key}" is missing (found: {", ".join(map(str, row)) or "no keys"})')
    value: Any = row[key]
    if kind is int and isinstance(value, Real) and not isinstance(value, bool) and value % 1 == 0:
        return math.floor(value)
    if kind is not int and isinstance(value, kind):
        return value
    expected = {str: "a string", int: "a whole number", list: "a list"}[kind]
    raise DataError(f'"{key}" must be {expected}, found {reprlib.repr(value)}')


def each[ItemT](row: Mapping[str, Any], key: str, read: Callable[[Any], ItemT]) -> list[ItemT]:
    """Apply `read` to each item of the list `row[key]`. An error names the item."""
    items = []
    for index, item in enumerate(field(row, key, list)):
        with located(f"{key}[{index}]"):
            items.append(read(item))
    return items


def other_fields(row: Mapping[str, Any], *consumed: str) -> dict[str, Any]:
    return {key: value for key, value in row.items() if key not in consumed}


def placed_items(row: Mapping[str, Any], key: str) -> Iterator[tuple[str, Any]]:
    """Yield the items of a list that may be absent, each with its place."""
    for index, item in enumerate([] if row.get(key) is None else field(row, key, list)):
        yield f"{key}[{index}]", item


def object_field(row: Any, key: str) -> Mapping[str, Any]:
    value = row.get(key) if isinstance(row, Mapping) else None
    if not isinstance(value, Mapping):
        raise DataError(f'expected an object under "{key}", found {reprlib.repr(row)}')
    return value


def id_field(item: Any, key: str) -> str:
    """Return an id, which files give as a string or as a number."""
    is_string = isinstance(item, Mapping) and isinstance(item.get(key), str)
    return str(field(item, key, str if is_string else int))


def labels_field(item: Mapping[str, Any], key: str) -> list[str]:
    """Return the labels under `key`, which may hold one, a list, or none."""
    value = item.get(key)
    labels = value if isinstance(value, list) else [] if value is None else [value]
    if not all(isinstance(label, str) for label in labels):
        raise DataError(f'"{key}" must be a name or a list of names, found {reprlib.repr(value)}')
    return [label for label in labels if label.strip()]
