"""Read lines and JSON rows from files, each with the place that an error message should name."""

import base64
import codecs
import gzip
import hashlib
import json
import math
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import DataError
from .bad_rows import BadRow

STANDARD_INPUT = Path("-")
JSON_KINDS = (".jsonl", ".ndjson", ".json")
_HEAD_BYTES = 8192
_MAX_LINE_BYTES = 500_000_000
_MAX_GZIP_RATIO, _ALWAYS_UNPACKED_BYTES = 100, 100_000_000  # JSON and text shrink by a factor of 3 to 30
_SPACE = re.compile(r"\s*")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def file_kind(path: Path) -> str:
    """Return the suffix, in lower case, that a file has besides .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def without_kind(path: Path) -> Path:
    """Return the path without its suffix, and without .gz."""
    return (path.with_suffix("") if path.suffix.lower() == ".gz" else path).with_suffix("")


def visible_files(folder: Path) -> list[Path]:
    """Return the files in and below a folder, in order, except hidden ones."""
    found = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts))


def file_head(path: Path) -> bytes:
    """Return a file's first bytes. A pipe's cannot be put back, so it gives none."""
    if not path.is_file():
        return b""
    with _opened(path) as stream:
        return stream.read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8)


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else opener(path, "rb") as stream:
            yield stream
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def numbered_lines(path: Path, tolerant: bool = False) -> Iterator[tuple[int, str]]:
    """Yield the lines of a UTF-8 file, gzipped or not, with their line ends as they are.

    If `tolerant`, a line may hold other bytes, and the caller must `check_decoded`.
    """
    with _opened(path) as stream:
        lines = (
            line for piece in _pieces(stream, path) for line in piece.splitlines(keepends=True)
        )  # a lone CR ends a line too
        for number, line in enumerate(lines, 1):
            if number == 1 and line.startswith(b"PK\x03\x04"):
                raise DataError(f"{path}: this is a zip archive or a workbook; unzip it, or save the sheet as CSV")
            text = line.decode("utf-8-sig" if number == 1 else "utf-8", "surrogateescape")
            yield number, text if tolerant else check_decoded(text, path, number)


def _pieces(stream: BinaryIO, path: Path) -> Iterator[bytes]:
    """Yield the stream up to each line feed, unless that or its unpacking would take all memory."""
    left = math.inf
    if isinstance(stream, gzip.GzipFile) and path.is_file():
        left = max(_ALWAYS_UNPACKED_BYTES, _MAX_GZIP_RATIO * path.stat().st_size)
    while piece := stream.readline(int(min(left, _MAX_LINE_BYTES)) + 1):
        if (left := left - len(piece)) < 0:
            raise DataError(f"{path}: it unpacks to over {_MAX_GZIP_RATIO} times its size; if that is right, unzip it")
        if len(piece) > _MAX_LINE_BYTES:
            raise DataError(f"{path}: a line has over {_MAX_LINE_BYTES:,} bytes; save one record on each line")
        yield piece


def check_decoded(text: str, path: Path, first_line: int) -> str:
    if not text.isascii() and (byte := _UNDECODED_BYTE.search(text)):
        line = first_line + text.count("\n", 0, byte.start())
        raise DataError(f"{path}, line {line}: this is not UTF-8 text; save the file as UTF-8")
    return text


def read_text(path: Path) -> str:
    return "".join(line for _, line in numbered_lines(path))


def json_rows(
    path: Path, lines: Iterator[tuple[int, str]] | None = None, tolerant: bool = False
) -> Iterator[tuple[str, Any]]:
    """Yield the rows of a JSON Lines file, which is streamed, the items of a JSON array, or indented objects.

    If `tolerant`, a line of JSON Lines that cannot be read gives a `BadRow`.
    """
    lines = lines or numbered_lines(path, tolerant)
    number, first = next(((number, line) for number, line in lines if line.strip()), (0, ""))
    if first.lstrip().startswith("[") or first.strip() == "{":
        yield from _values(path, check_decoded(first + "".join(line for _, line in lines), path, number), number)
        return
    for line_number, line in chain([(number, first)], lines):
        if line.strip():
            try:
                check_decoded(line, path, line_number)
                with _parsing(path, line_number, "; JSON Lines has one whole record on each line"):
                    row = json.loads(line.rstrip())
            except DataError as error:
                if not tolerant:
                    raise
                row = BadRow.of(line.rstrip(), error)
            yield f"{path}, line {line_number}", row


@contextmanager
def _parsing(path: Path, first_line: int, hint: str = "") -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise DataError(f"{path}, line {line}: invalid JSON at column {error.colno} ({error.msg}){hint}") from None
    except RecursionError, ValueError:
        raise DataError(f"{path}, line {first_line}: the JSON nests too deeply or has too long a number") from None


def _values(path: Path, source: str, first_line: int) -> Iterator[tuple[str, Any]]:
    """Decode an array's items, or objects that follow each other, one by one, to know the line of each."""
    decoder = json.JSONDecoder()
    position = _after_space(source, 0)
    in_array = source[position] == "["
    position = _after_space(source, position + in_array)
    line, counted_to, number = first_line, 0, 0
    with _parsing(path, first_line):
        while not (source.startswith("]", position) if in_array else position == len(source)):
            if in_array and number:
                if not source.startswith(",", position):
                    raise json.JSONDecodeError("Expecting ',' or ']'", source, position)
                position = _after_space(source, position + 1)
            line, counted_to, number = line + source.count("\n", counted_to, position), position, number + 1
            item, end = decoder.raw_decode(source, position)
            yield f"{path}, line {line}, record {number}", item
            position = _after_space(source, end)
        if (position := _after_space(source, position + in_array)) < len(source):
            raise json.JSONDecodeError("Extra data", source, position)


def _after_space(source: str, position: int) -> int:
    match = _SPACE.match(source, position)
    return match.end() if match else position


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def json_line(row: Any) -> bytes:
    """Return a row as valid JSON. NaN becomes null, bytes become Base64, and times and the like become strings."""
    line = json.dumps(row, ensure_ascii=False, default=_as_string)
    if "NaN" in line or "Infinity" in line:
        line = json.dumps(json.loads(line, parse_constant=lambda _: None), ensure_ascii=False)
    # Half a surrogate pair has no UTF-8 form; its backslash escape is valid JSON.
    return f"{line}\n".encode("utf-8", "backslashreplace")


def _as_string(value: Any) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
