"""Report what annotations hold, and what in them will hurt training."""

import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ..inspection import format_report, inspect_annotations
from ._options import ANNOTATIONS_HELP, add_format_option, add_symmetric_option


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("data", metavar="DATA", type=Path, help=ANNOTATIONS_HELP)
    add("--dev", metavar="FILE", type=Path, help="development data, to check against DATA")
    add("--test", metavar="FILE", type=Path, help="test data, to check against both")
    add_format_option(command)
    add("--language", metavar="CODE", help="as for train")
    add("--encoder", metavar="NAME", help="as for train; only its tokenizer is loaded")
    add_symmetric_option(command)
    add("--json", dest="as_json", action="store_true", help="print JSON, with every type and case")


def run(as_json: bool = False, **options: Any) -> None:
    report = inspect_annotations(**options)
    print(json.dumps(report, indent=2) if as_json else format_report(report))
