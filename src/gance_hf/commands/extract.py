"""Extract entities and relations from text."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ..corpus import extract_files
from ..data.files import file_kind
from ..data.texts import input_files
from ..errors import UsageError
from ..pipeline import load_pipeline
from ..staging import StagedOutput
from ..writing import FOLDER_FORMATS, output_format
from ._options import (
    add_model_options,
    add_output_options,
    add_resume_option,
    output_file,
)


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("model", metavar="MODEL", help="a checkpoint folder or Hub repository")
    add(
        "inputs", metavar="INPUT", nargs="+", type=Path, help="text, JSON Lines, CSV or Parquet; a folder of .txt; or -"
    )
    add_output_options(command)
    add_resume_option(command)
    add("--text-column", metavar="NAME", help="the field of each row that holds its text (default: text)")
    add_model_options(command)


def run(
    model: str,
    inputs: list[Path],
    output: Path | None = None,
    to: str | None = None,
    overwrite: bool = False,
    resume: bool = False,
    device: str | None = None,
    **options: Any,
) -> None:
    files = input_files(inputs)
    if output := output_file(output, to):
        format = output_format(output, to or ("jsonl" if file_kind(output) in ("", ".json") else None))
        staged = StagedOutput(output, overwrite, resume)
        staged.check_apart_from(*files, is_folder=format in FOLDER_FORMATS)
        extract_files(load_pipeline(model, device), files, staged, format, **options)
    elif resume:
        raise UsageError("--resume needs --output")
    else:
        extract_files(load_pipeline(model, device), files, sys.stdout.buffer, **options)
