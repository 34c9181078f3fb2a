"""Read the text that a model is to label, and the test sets that must stay out of it."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import DataError
from .annotations import read_records
from .bad_rows import BadRow
from .fields import located
from .frames import is_table, rows_of
from .held_out import HeldOut
from .record import Record
from .texts import checked_input, input_files, read_inputs

logger = logging.getLogger(__name__)

type Texts = str | os.PathLike[str] | Iterable[Any]
"""A file or folder, a list of `Path`s, or strings and rows as the pipeline takes them."""


def read_unlabelled(texts: Texts, text_column: str, held_out: HeldOut) -> list[Record]:
    records, errors = [], []
    for record in _inputs(texts, text_column):
        if isinstance(record, BadRow):
            errors.append(record["error"])
        else:
            records += [part for part in held_out.removed_from(record) if part["text"].strip()]
    if errors:
        logger.warning("%d rows of the text cannot be read, and are left out. The first is %s", len(errors), errors[0])
    logger.info("Left %d sentences of the gold and test data out of the text.", held_out.left_out)
    if not records:
        raise DataError("there is no text to label, besides that of the gold and test data")
    return records


def read_test_sets(tests: Texts | Iterable[Texts]) -> list[Record]:
    """Read one test set or several, each as annotations in any format or as plain text."""
    sets: list[Any] = [tests] if isinstance(tests, str | os.PathLike) else list(rows_of(tests))
    if any(isinstance(item, Mapping) and not is_table(item) for item in sets):
        sets = [sets]
    return [
        record
        for test in sets
        for record in _test_set(test if isinstance(test, str | os.PathLike) else [*rows_of(test)])
    ]


def _test_set(test: Any) -> list[Record]:
    """Read it in both ways, since a reader of annotations skips the rows that nobody annotated."""
    annotated: list[Record] = []
    with suppress(DataError):
        annotated = read_records(test, "exclude")
    try:
        plain = list(_inputs(test, "text"))
    except DataError as error:
        plain = [BadRow.of({}, error)]
    if not annotated and (bad := next((record for record in plain if isinstance(record, BadRow)), None)):
        raise DataError(bad["error"])  # its sentence might slip into the text
    return [*annotated, *plain]


def _inputs(texts: Texts, text_column: str) -> Iterator[Record]:
    for index, item in enumerate([Path(texts)] if isinstance(texts, str | os.PathLike) else rows_of(texts)):
        if isinstance(item, os.PathLike):
            yield from read_inputs(input_files([Path(item)]), text_column)
        else:
            with located(f"texts[{index}]"):
                yield checked_input(item)
