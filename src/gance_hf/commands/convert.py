"""Convert annotations or predictions to another format."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ..data.annotations import read_records
from ..data.files import json_line
from ..data.filtering import narrow
from ..staging import check_standard_output_apart_from
from ..writing import convert
from ._options import ANNOTATIONS_HELP, add_filter_options, add_format_option, add_output_options, output_file


def add_options(command: ArgumentParser) -> None:
    command.add_argument("source", metavar="INPUT", type=Path, help=ANNOTATIONS_HELP)
    add_format_option(command)
    add_output_options(command)
    add_filter_options(command)


def run(
    source: Path,
    output: Path | None = None,
    to: str | None = None,
    format: str | None = None,
    overwrite: bool = False,
    **filters: Any,
) -> None:
    if output := output_file(output, to):
        convert(source, format, output, to, overwrite, **filters)
    else:
        check_standard_output_apart_from(source)
        records = read_records(source, format=format)
        narrow(records, **filters)
        sys.stdout.buffer.writelines(map(json_line, records))
