"""Read CSV and TSV files as spreadsheets and scripts save them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from ..errors import DataError
from .bad_rows import BadRow
from .files import check_decoded, file_kind, numbered_lines

_MAX_TITLE_LINES = 10
_QUOTE_AT_AN_EDGE = re.compile(r'(^|\t)"|"([\t\r\n]|$)')


def find_header(lines: Sequence[str], columns: Sequence[str], delimiters: str = ",;\t") -> tuple[int, str] | None:
    """Return the index and the delimiter of the line that names all `columns`. Only titles may stand above it."""
    wanted = {column.casefold() for column in columns}
    for delimiter in delimiters:
        titled = False
        for index, line in enumerate(lines[: _MAX_TITLE_LINES + 1]):
            cells = [name for cell in line.split(delimiter) if (name := cell.strip().strip('"').strip().casefold())]
            if wanted <= set(cells) and (len(cells) > 1 or not titled):
                return index, delimiter
            if len(cells) >= max(2, len(wanted)):
                break
            titled = titled or bool(cells)
    return None


def csv_rows(
    path: Path, columns: Sequence[str], numbered: Iterable[tuple[int, str]] | None = None, tolerant: bool = False
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each row that is not empty, with its place. The header must name `columns`, in any letter case.

    If `tolerant`, a row that cannot be read gives a `BadRow`, as long as it is clear where the next one starts.
    """
    lines = (line for _, line in numbered or numbered_lines(path, tolerant))
    first_lines = list(islice(lines, _MAX_TITLE_LINES + 1))
    if not (found := find_header(first_lines, columns, "\t,;" if file_kind(path) == ".tsv" else ",;\t")):
        check_decoded("".join(first_lines), path, 1)
        shown = next((line.strip()[:80] for line in first_lines if line.strip()), "")
        raise DataError(f"{path}: expected a header row with {', '.join(columns)}; the file starts with {shown!r}")
    skipped, delimiter = found
    body: Iterable[str] = chain(first_lines[skipped:], lines)
    if delimiter == "\t" and _has_one_row_on_each_line(path, skipped):
        body = map(_with_stray_quotes_escaped, body)
    rows = _split(path, body, delimiter, skipped + 1)
    line, source, names = next(rows)
    if isinstance(names, DataError):
        raise names
    check_decoded(source, path, line)
    spelling = {column.casefold(): column for column in columns}
    header = [spelling.get(name.strip().casefold(), name.strip()) for name in names]
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise DataError(f"{path}, line {line}: the header names {repeated[0]!r} twice")
    if missing := [column for column in columns if column not in header]:
        raise DataError(f"{path}, line {line}: the header has no column {missing[0]!r}; check its quotes")
    for line, source, cells in rows:
        place = f"{path}, line {line}"
        try:
            check_decoded(source, path, line)
            if isinstance(cells, DataError):
                raise cells
            row = _row(header, cells, place) if any(cell.strip() for cell in cells) else None
        except DataError as error:
            if not tolerant:
                raise
            row = BadRow.of(source.rstrip(), error)
        if row is not None:
            yield place, row


def _split(
    path: Path, lines: Iterable[str], delimiter: str, line: int
) -> Iterator[tuple[int, str, list[str] | DataError]]:
    """Yield each row's first line, its source, and its cells or else what is wrong with it."""
    source: list[str] = []

    def noted(text: str) -> str:
        source.append(text)
        return text

    reader = csv.reader(map(noted, lines), delimiter=delimiter, strict=True)
    with _fields_of_any_size():
        while True:
            cells: list[str] | DataError
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                cells = DataError(f"{path}, line {line}: invalid CSV ({error}); check the row's quotes")
                if len(source) > 1:  # an open quote may have swallowed other rows
                    raise cells from None
            yield line, "".join(source), cells
            line += len(source)
            source.clear()


def _has_one_row_on_each_line(path: Path, skipped: int) -> bool:
    if not path.is_file():
        return False
    lines = (line for number, line in numbered_lines(path, tolerant=True) if number > skipped and line.strip())
    tabs = next(lines).count("\t")
    # A quoted line break or tab always leaves a line with another count, and with a quote at the edge of a cell.
    return tabs > 0 and not any(line.count("\t") != tabs and _QUOTE_AT_AN_EDGE.search(line) for line in lines)


def _with_stray_quotes_escaped(line: str) -> str:
    """Scripts write TSV without quoting, so a cell that is not wholly and properly quoted means its quotes."""

    def quoted(cell: str) -> str:
        proper = len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', "")
        return cell if proper else '"' + cell.replace('"', '""') + '"'

    return "\t".join(map(quoted, line.rstrip("\r\n").split("\t")))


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
    limit = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(limit)
