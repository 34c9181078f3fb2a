"""Convert annotations or predictions to another format."""

import sys
from argparse import ArgumentParser
from pathlib import Path

from ..data.annotations import read_records
from ..data.files import json_line
from ..errors import UsageError
from ..writing import WRITERS, convert
from ._options import ANNOTATIONS_HELP, add_format_option, add_overwrite_option


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("source", metavar="INPUT", type=Path, help=ANNOTATIONS_HELP)
    add_format_option(command)
    add("--output", metavar="FILE", type=Path, help="for brat, a folder (default: JSON Lines on standard output)")
    add("--to", metavar="FORMAT", choices=list(WRITERS), help=f"one of {', '.join(WRITERS)} (default: by the suffix)")
    add_overwrite_option(command)


def run(
    source: Path, output: Path | None = None, to: str | None = None, format: str | None = None, overwrite: bool = False
) -> None:
    if output is not None and output != Path("-"):
        convert(source, format, output, to, overwrite)
    elif to in (None, "jsonl"):
        sys.stdout.buffer.writelines(map(json_line, read_records(source, format=format)))
    else:
        raise UsageError(f"--to {to} needs --output")
