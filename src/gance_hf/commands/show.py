"""Draw annotations or predictions as an HTML page."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..data.annotations import read_records
from ..data.filtering import narrow
from ..display import show
from ..errors import UsageError
from ..staging import StagedOutput
from ._options import (
    ANNOTATIONS_HELP,
    add_filter_options,
    add_format_option,
    add_overwrite_option,
    add_symmetric_option,
    output_file,
)


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("source", metavar="INPUT", type=Path, help=f"predictions or {ANNOTATIONS_HELP}")
    add_format_option(command)
    add("--gold", metavar="FILE", type=Path, help="annotations of INPUT's texts; marks right, missed and spurious")
    add_symmetric_option(command)
    add("--output", metavar="FILE", type=Path, help="an .html file (default: standard output)")
    add_overwrite_option(command)
    add_filter_options(command)


def run(
    source: Path,
    gold: Path | None = None,
    output: Path | None = None,
    overwrite: bool = False,
    format: str | None = None,
    symmetric_types: Sequence[str] = (),
    **filters: Any,
) -> None:
    if gold and filters.get("related_only"):
        raise UsageError("with --gold, entities that --related-only leaves out would count as missed; drop one of them")
    output = output_file(output)
    if output:
        StagedOutput(output, overwrite).check_apart_from(source, gold)
    records = read_records(source, format=format, predictions=gold is not None)
    narrow(records, **filters)
    view = show(records, gold, symmetric_types)
    if output:
        view.save(output, overwrite)
    else:
        sys.stdout.buffer.write(view.html.encode())
