"""Read CSV files as spreadsheets save them."""

import csv
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from ..errors import DataError
from .files import numbered_lines

_DELIMITERS = ",;\t"
_MAX_TITLE_LINES = 10


def find_header(lines: Sequence[str], columns: Sequence[str]) -> tuple[int, str] | None:
    """Return the index and the delimiter of the line that names all `columns`, in any letter case."""
    wanted = {column.casefold() for column in columns}
    for index, line in enumerate(lines[: _MAX_TITLE_LINES + 1]):
        for delimiter in _DELIMITERS:
            if wanted <= {cell.strip().strip('"').strip().casefold() for cell in line.split(delimiter)}:
                return index, delimiter
    return None


def csv_rows(path: Path, columns: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each row that is not empty, with its place. The header must name `columns`; titles may stand above it."""
    lines = (line for _, line in numbered_lines(path))
    first_lines = list(islice(lines, _MAX_TITLE_LINES + 1))
    if not (found := find_header(first_lines, columns)):
        shown = next((line.strip()[:80] for line in first_lines if line.strip()), "")
        raise DataError(f"{path}: expected a header row with {', '.join(columns)}; the file starts with {shown!r}")
    skipped, delimiter = found
    reader = csv.reader(chain(first_lines[skipped:], lines), delimiter=delimiter, strict=True)
    spelling = {column.casefold(): column for column in columns}
    line = skipped + 1
    try:
        with _fields_of_any_size():
            header = [spelling.get(name.strip().casefold(), name.strip()) for name in next(reader)]
            if repeated := [name for name in header if name and header.count(name) > 1]:
                raise DataError(f"{path}, line {line}: the header names {repeated[0]!r} twice")
            line = skipped + reader.line_num + 1
            for cells in reader:
                if any(cell.strip() for cell in cells):
                    yield f"{path}, line {line}", _row(header, cells, f"{path}, line {line}")
                line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"{path}, line {line}: invalid CSV ({error}); check the row's quotes") from None


def _row(header: list[str], cells: list[str], place: str) -> dict[str, str]:
    if any(cell.strip() for cell in cells[len(header) :]):
        raise DataError(
            f"{place}: {len(cells)} cells under {len(header)} headings; quote text that holds the delimiter"
        )
    cells = cells + [""] * (len(header) - len(cells))
    return {
        name or f"column {n}": cell
        for n, (name, cell) in enumerate(zip(header, cells, strict=False), 1)
        if name or cell
    }


@contextmanager
def _fields_of_any_size() -> Iterator[None]:
    limit = csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
    try:
        yield
    finally:
        csv.field_size_limit(limit)
