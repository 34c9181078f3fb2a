"""Records that stand in for rows which cannot be read, so that one of them does not end a long run."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, Self

from ..errors import DataError
from .fields import other_fields
from .record import Record

_MOST_BAD_ROWS_AT_THE_START = 1000


class BadRow(dict[str, Any]):
    """A valid record with no findings. It has the cause as `error`, and the row as it was read as `bad_row`."""

    @classmethod
    def of(cls, row: Any, error: DataError) -> Self:
        fields = other_fields(row, "words", "sentences", "tokens", "triples") if isinstance(row, Mapping) else {}
        text = fields["text"] if isinstance(fields.get("text"), str) else ""
        as_read = row if isinstance(row, str) else json.dumps(row, ensure_ascii=False, default=str)
        as_read = as_read.encode("utf-8", "backslashreplace").decode()  # no output format takes undecoded bytes
        return cls(fields, text=text, entities=[], relations=[], error=str(error), bad_row=as_read)


def error_of(line: bytes) -> str | None:
    """Return the error of a record in JSON, if it stands in for a bad row. Users' rows can have an `error` too."""
    record = json.loads(line) if b'"bad_row"' in line else {}
    return record.get("error") if "bad_row" in record else None


def unless_all_bad(records: Iterable[Record]) -> Iterator[Record]:
    """Pass records on. If there are only bad rows, the input as a whole is at fault, so raise the first one's error."""
    records = iter(records)
    bad: list[Record] = []
    for record in records:
        if not isinstance(record, BadRow):
            yield from chain(bad, [record], records)
            return
        bad.append(record)
        if len(bad) >= _MOST_BAD_ROWS_AT_THE_START:
            break
    if bad:
        raise DataError(bad[0]["error"])
